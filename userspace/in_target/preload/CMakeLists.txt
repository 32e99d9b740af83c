if(WIN32)
  return()
endif()

add_library(isoprof-preload SHARED preload.cc)
target_link_libraries(isoprof-preload PRIVATE isoprof_interrupter)
set_target_properties(isoprof-preload PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/isoprof)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(isoprof-preload PRIVATE linux_calls.cc)
  # The program may bring a C++ runtime of its own, and an older one.
  target_link_options(isoprof-preload PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections,-z,now)
endif()
install(TARGETS isoprof-preload DESTINATION ${CMAKE_INSTALL_LIBDIR}/isoprof)
