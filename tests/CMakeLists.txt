set(ISOPROF_GOOGLETEST_SOURCE "" CACHE PATH "GoogleTest's source, where there is no build of it")
if(ISOPROF_GOOGLETEST_SOURCE)
  set(INSTALL_GTEST OFF)
  add_subdirectory(${ISOPROF_GOOGLETEST_SOURCE} googletest EXCLUDE_FROM_ALL)
  foreach(target gtest gmock)
    target_compile_options(${target} PRIVATE -O0 -w)
  endforeach()
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

add_library(isoprof_test_main STATIC support/main.cc)
target_link_libraries(isoprof_test_main PUBLIC isoprof_settings GTest::gmock GTest::gtest)
target_compile_options(isoprof_test_main PRIVATE -O0 -g1)

# isoprof_test(NAME SOURCES files... USES targets... [LABELS label]) adds one GoogleTest program.
function(isoprof_test name)
  cmake_parse_arguments(TEST "" "LABELS" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_USES} isoprof_test_main)
  # Optimizing a test costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0 -g1)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300 LABELS "${TEST_LABELS}")
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
