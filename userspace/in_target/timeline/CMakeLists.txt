isoprof_part(timeline USES isoprof_region)
