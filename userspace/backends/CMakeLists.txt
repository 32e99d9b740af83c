add_subdirectory(ebpf)

if(WIN32)
  # All that runs while a thread is suspended. It is optimized, so that it has no calls but those
  # written.
  add_library(isoprof_while_suspended OBJECT suspend/copy_thread.cc)
  target_link_libraries(isoprof_while_suspended PRIVATE isoprof_settings)
  if(NOT MSVC)
    target_compile_options(isoprof_while_suspended PRIVATE -O2 -fno-exceptions -fno-stack-protector)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS suspend/*.cc)
  list(FILTER sources EXCLUDE REGEX "/copy_thread\\.cc$")
  list(APPEND sources $<TARGET_OBJECTS:isoprof_while_suspended>)
else()
  file(GLOB sources CONFIGURE_DEPENDS signal/*.cc)
endif()
isoprof_part(fallback SOURCES ${sources} USES isoprof_interrupter isoprof_runtimes isoprof_compat)
isoprof_part(backends USES isoprof_ebpf isoprof_fallback)
