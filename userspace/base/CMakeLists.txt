isoprof_part(base)
