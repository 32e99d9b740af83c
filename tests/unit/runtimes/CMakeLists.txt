isoprof_test(runtimes_test SOURCES readers_test.cc recipe_test.cc source_map_test.cc v8_test.cc
  USES isoprof_runtimes)
