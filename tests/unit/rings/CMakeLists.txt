if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  isoprof_test(rings_test SOURCES fallback_ring_test.cc hostile_region_test.cc roster_test.cc
    timeline_blocks_test.cc
    USES isoprof_replay isoprof_timeline)
endif()
