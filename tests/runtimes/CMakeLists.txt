# Tests on the real Node, Dart and Java. scripts/stages/runtimes installs those, and runs this.
if(TARGET isoprof_harness)
  add_executable(real_runtimes_test EXCLUDE_FROM_ALL real_runtimes_test.cc)
  target_link_libraries(real_runtimes_test PRIVATE isoprof_harness GTest::gmock GTest::gtest_main)
  target_compile_options(real_runtimes_test PRIVATE -O0 -g1)
  add_dependencies(real_runtimes_test isoprof)
endif()
