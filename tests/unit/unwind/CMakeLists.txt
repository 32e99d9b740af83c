isoprof_test(unwind_test SOURCES unwind_test.cc USES isoprof_unwind)
