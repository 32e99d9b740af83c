isoprof_test(base_test SOURCES base_test.cc USES isoprof_base)
