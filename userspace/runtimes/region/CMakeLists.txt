isoprof_part(region_reader USES isoprof_compat)
