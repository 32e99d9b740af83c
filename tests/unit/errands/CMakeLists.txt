isoprof_test(errands_test SOURCES errands_test.cc USES isoprof_base)
