isoprof_part(recording USES isoprof_model isoprof_base ZLIB::ZLIB)
