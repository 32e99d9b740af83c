isoprof_part(profile USES isoprof_model isoprof_base fmt::fmt)
