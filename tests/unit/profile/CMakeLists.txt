isoprof_test(profile_test SOURCES profile_test.cc USES isoprof_profile)
