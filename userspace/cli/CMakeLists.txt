file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
isoprof_part(cli SOURCES ${sources}
  USES isoprof_recorder isoprof_flight isoprof_export isoprof_profile isoprof_recording isoprof_compat fmt::fmt)

# CLI11 takes long to optimize, and runs once.
set_source_files_properties(arguments.cc PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<BOOL:${MSVC}>>:-O0;-g1>"
  COMPILE_DEFINITIONS ISOPROF_VERSION="${PROJECT_VERSION}")

add_executable(isoprof main.cc)
target_link_libraries(isoprof PRIVATE isoprof_cli)
if(TARGET isoprof-preload)
  add_dependencies(isoprof isoprof-preload)
endif()
install(TARGETS isoprof)
