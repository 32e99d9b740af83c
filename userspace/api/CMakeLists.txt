include(${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake)

foreach(part core recording)
  file(GLOB ${part}_sources CONFIGURE_DEPENDS ${part}/*.cc)
endforeach()
set(definitions ISOPROF_BUILDING ISOPROF_VERSION="${PROJECT_VERSION}")
isoprof_part(api_core SOURCES ${core_sources} USES isoprof_timeline isoprof_interrupter)
isoprof_part(api_no_recorder SOURCES no_recorder.cc USES isoprof_api_core)
foreach(part core no_recorder)
  target_compile_definitions(isoprof_api_${part} PRIVATE ${definitions})
endforeach()
isoprof_library(isoprof-core ALIAS core API isoprof_api_core isoprof_api_no_recorder)

if(NOT ISOPROF_CORE_ONLY)
  isoprof_part(api_recording SOURCES ${recording_sources}
    USES isoprof_api_core isoprof_recorder isoprof_outputs)
  target_compile_definitions(isoprof_api_recording PRIVATE ${definitions})
  isoprof_library(isoprof ALIAS isoprof API isoprof_api_core isoprof_api_recording
    REQUIRES ${ISOPROF_PKG_CONFIG_REQUIRES})
endif()
isoprof_install_package()
