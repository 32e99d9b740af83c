isoprof_part(model USES isoprof_base)
