isoprof_part(unwind USES isoprof_model)
