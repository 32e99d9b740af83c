isoprof_part(store_file USES isoprof_model isoprof_base ZLIB::ZLIB)
