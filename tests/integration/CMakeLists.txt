# Tests of the isoprof command as a user runs it.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()

add_library(isoprof_harness STATIC harness.cc profiles.cc timeline.cc tolerances.cc)
target_link_libraries(isoprof_harness PUBLIC isoprof_settings GTest::gtest
  PRIVATE isoprof_profile isoprof_store_file isoprof_compat)
target_compile_options(isoprof_harness PRIVATE -O0 -g1)
target_compile_definitions(isoprof_harness PRIVATE
  ISOPROF_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  ISOPROF_LIB_DIR="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
  ISOPROF_WORKLOAD_DIR="${PROJECT_SOURCE_DIR}/tests/workloads"
  ISOPROF_HAS_BPF=$<BOOL:${ISOPROF_BPF}>)

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
if(sources)
  add_executable(integration_test ${sources})
  target_link_libraries(integration_test PRIVATE isoprof_harness isoprof_test_main)
  target_compile_options(integration_test PRIVATE -O0 -g1)
  if(ISOPROF_SANITIZE)
    target_compile_definitions(integration_test PRIVATE ISOPROF_SANITIZED)
    # What it tests runs in other processes, and instrumenting it is slow.
    set_target_properties(integration_test PROPERTIES ISOPROF_UNINSTRUMENTED ON)
  endif()
  add_dependencies(integration_test test_programs examples)
  # One at a time, since each measures CPU time and may need every core.
  gtest_discover_tests(integration_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 300 LABELS integration RUN_SERIAL ON)
endif()
