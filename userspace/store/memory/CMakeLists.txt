isoprof_part(buffer USES isoprof_model)
