isoprof_part(export USES isoprof_profile isoprof_recording ZLIB::ZLIB fmt::fmt)
