find_package(GTest REQUIRED)
include(GoogleTest)

# isoprof_test(NAME SOURCES files... USES targets... [LABELS label]) adds one GoogleTest program.
function(isoprof_test name)
  cmake_parse_arguments(TEST "" "LABELS" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_USES} isoprof_settings GTest::gmock GTest::gtest_main)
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
