# Small programs with known answers, for tests to record: NAME.c or NAME.cc makes NAME_program.
# They are built as distributions build theirs, without frame pointers, and are never sanitized.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()

add_custom_target(test_programs)
file(GLOB sources CONFIGURE_DEPENDS *.c *.cc)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name}_program ${source})
  target_compile_options(${name}_program PRIVATE -O2 -g2 -fomit-frame-pointer -Wall -Wextra
    $<$<BOOL:${ISOPROF_WERROR}>:-Werror>)
  target_link_libraries(${name}_program PRIVATE Threads::Threads)
  add_dependencies(test_programs ${name}_program)
endforeach()
