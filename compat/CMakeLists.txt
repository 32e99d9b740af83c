# One header for each thing that differs by system or CPU; the folders below hold the versions.
set(cpu ${CMAKE_SYSTEM_PROCESSOR})
if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/arch/${cpu})
  set(cpu other)
endif()
target_include_directories(isoprof_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/arch/${cpu})

file(GLOB sources CONFIGURE_DEPENDS *.cc posix/*.cc linux/*.cc)
isoprof_part(compat SOURCES ${sources} USES isoprof_base isoprof_model Threads::Threads)
