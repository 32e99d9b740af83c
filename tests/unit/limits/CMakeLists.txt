isoprof_test(limits_test
  SOURCES binaries_test.cc logs_test.cc profiles_test.cc ../../support/counted_heap.cc
  USES isoprof_export isoprof_runtimes isoprof_bounded_demangler)
get_target_property(bounded isoprof_bounded_demangler INTERFACE_LINK_LIBRARIES)
target_compile_definitions(limits_test PRIVATE HAS_BOUNDED_DEMANGLER=$<BOOL:${bounded}>)
