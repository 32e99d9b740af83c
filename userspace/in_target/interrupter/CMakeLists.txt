if(WIN32)
  isoprof_part(interrupter SOURCES absent.cc USES isoprof_region)
  return()
endif()

# All that runs in the signal handler, or in a VM's allocator. It is always optimized, so that it has
# no calls but those written, and never instrumented.
add_library(isoprof_handler OBJECT allocations.cc findings.cc handler.cc
  ${ISOPROF_SIGNAL_SAFE_SOURCES})
target_link_libraries(isoprof_handler PRIVATE isoprof_settings)
target_compile_options(isoprof_handler PRIVATE -O2 -fno-exceptions -fno-stack-protector)
set_source_files_properties(allocations.cc findings.cc handler.cc
  ${ISOPROF_SIGNAL_SAFE_SOURCES} PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

isoprof_part(interrupter SOURCES code_reporter.cc disposition.cc go_handlers.cc interrupter.cc
  roster.cc session.cc $<TARGET_OBJECTS:isoprof_handler> USES isoprof_region)
