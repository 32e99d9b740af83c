isoprof_part(outputs USES isoprof_export isoprof_buffer isoprof_recording isoprof_compat fmt::fmt)
