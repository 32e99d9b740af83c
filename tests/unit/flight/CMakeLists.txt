isoprof_test(flight_test SOURCES flight_test.cc USES isoprof_flight isoprof_profile)
