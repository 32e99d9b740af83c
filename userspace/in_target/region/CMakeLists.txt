isoprof_part(region USES isoprof_compat)
