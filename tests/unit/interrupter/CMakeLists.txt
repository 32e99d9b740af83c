if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_test(NAME Handler.NeedsOnlyAllowedSymbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
    "-DOBJECTS=$<TARGET_OBJECTS:isoprof_handler>" -DALLOWED=${CMAKE_CURRENT_SOURCE_DIR}/allowed.txt
    -P ${PROJECT_SOURCE_DIR}/tests/allow_list.cmake)
  isoprof_test(handover_test SOURCES handover_test.cc USES isoprof_compat)
endif()
