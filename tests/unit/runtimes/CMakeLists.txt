isoprof_test(runtimes_test SOURCES dart_layout_test.cc dart_snapshot_names_test.cc
  dart_timeline_test.cc frame_layout_test.cc hotspot_test.cc readers_test.cc recipe_test.cc
  scripts_test.cc source_map_test.cc survey_test.cc v8_test.cc
  USES isoprof_runtimes)
