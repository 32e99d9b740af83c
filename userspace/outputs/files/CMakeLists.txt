isoprof_part(outputs USES isoprof_export isoprof_store_memory isoprof_store_file isoprof_compat fmt::fmt)
