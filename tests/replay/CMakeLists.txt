# A backend's events, as text, replayed through the recorder on a machine that is made up.
add_library(isoprof_replay STATIC machine.cc replay.cc saved_events.cc)
target_link_libraries(isoprof_replay PUBLIC isoprof_recorder isoprof_timeline isoprof_profile
  isoprof_store_file)
target_compile_options(isoprof_replay PRIVATE -O0 -g1)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  isoprof_test(replay_test SOURCES events_test.cc files_test.cc losses_test.cc USES isoprof_replay)
  isoprof_test(saved_events_test SOURCES saved_events_test.cc USES isoprof_replay isoprof_harness)
  add_dependencies(saved_events_test test_programs)
endif()
