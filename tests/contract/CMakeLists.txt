# What every backend must do, tested through the public API in standard C++.

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cc)
add_executable(contract_test ${test_sources} support.cc work.cc)
target_link_libraries(contract_test PRIVATE
  isoprof::isoprof isoprof_settings Threads::Threads isoprof_test_main)
target_compile_options(contract_test PRIVATE -O0 -g1)
# The alignment is work.h's kFunctionBytes.
set_source_files_properties(work.cc PROPERTIES COMPILE_OPTIONS
  "-O2;-g2;-fomit-frame-pointer;-fno-optimize-sibling-calls;-falign-functions=256;-fno-sanitize=all")

# The tests are listed from their sources, since a launcher may be needed to run the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${test_sources})
foreach(source ${test_sources})
  file(READ ${source} text)
  string(REGEX MATCHALL "\nTEST(_F)?\\([^)]+" found "${text}")
  list(TRANSFORM found REPLACE ".*\\(([A-Za-z]+),[ \n]+" "\\1.")
  list(APPEND contract_tests ${found})
endforeach()

# isoprof_contract_suite(PREFIX [ENVIRONMENT NAME=value...] [LAUNCHER command...]) adds each test
# as PREFIX.Suite.Test.
function(isoprof_contract_suite prefix)
  cmake_parse_arguments(SUITE "" "" "ENVIRONMENT;LAUNCHER" ${ARGN})
  foreach(test ${contract_tests})
    set(environment ${SUITE_ENVIRONMENT})
    # Standard C++ cannot set a variable.
    if(test MATCHES "^Environment\\.")
      list(APPEND environment "ISOPROF_STREAMS= GC , jit" "ISOPROF_RATE=100" "ISOPROF_LOG=1"
        "ISOPROF_RECORDER=Endless")
    elseif(test MATCHES "^Output\\.")
      list(APPEND environment "ISOPROF_OUTPUT=contract-output-%p.json")
    endif()
    # Tests that compare times get the machine to themselves.
    set(serial ON)
    if(test MATCHES "^(Lifecycle|Misuse|Quotas|Recorders|Timeline)")
      set(serial OFF)
    endif()
    add_test(NAME ${prefix}.${test} COMMAND ${SUITE_LAUNCHER} ${CMAKE_CROSSCOMPILING_EMULATOR}
      $<TARGET_FILE:contract_test> --gtest_filter=${test})
    set_tests_properties(${prefix}.${test} PROPERTIES ENVIRONMENT "${environment}"
      RUN_SERIAL ${serial} TIMEOUT 300 LABELS contract SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
  endforeach()
endfunction()

if(ISOPROF_BPF)
  isoprof_contract_suite(bpf ENVIRONMENT ISOPROF_BACKEND=bpf)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
  set(launcher ${CMAKE_CURRENT_SOURCE_DIR}/as_nobody $<TARGET_SONAME_FILE:isoprof::isoprof>)
endif()
isoprof_contract_suite(fallback ENVIRONMENT ISOPROF_BACKEND=fallback LAUNCHER ${launcher})

# The suite itself looks for native frames, which ISOPROF_CPU=other does not give.
add_executable(unported EXCLUDE_FROM_ALL unported.c)
target_link_libraries(unported PRIVATE isoprof::isoprof isoprof_settings)
