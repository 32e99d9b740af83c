# Tests of scripts/run_tests.py, and of what the test programs tell it.
if(NOT TARGET isoprof_harness OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(failing_tests failing_tests.cc)
target_link_libraries(failing_tests PRIVATE isoprof_harness isoprof_test_main)
target_compile_options(failing_tests PRIVATE -O0 -g1)
add_test(NAME Runner.RetriesOnlyStatisticalFailures COMMAND python3 -B
  ${CMAKE_CURRENT_SOURCE_DIR}/runner_test.py ${PROJECT_SOURCE_DIR}/scripts/run_tests.py
  $<TARGET_FILE:failing_tests>)
