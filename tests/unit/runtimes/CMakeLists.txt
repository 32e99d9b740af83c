isoprof_test(runtimes_test SOURCES readers_test.cc USES isoprof_runtimes)
