isoprof_part(report USES isoprof_profile fmt::fmt)
