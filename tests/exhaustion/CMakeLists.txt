# What the library and `record` do when memory or disk runs out. A sanitizer has a malloc of its own,
# and needs more address space than these tests leave.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR ISOPROF_SANITIZE)
  return()
endif()
include(CheckFunctionExists)
check_function_exists(__libc_malloc ISOPROF_HAS_LIBC_MALLOC)
if(NOT ISOPROF_HAS_LIBC_MALLOC)
  return()
endif()

add_executable(starved_host_program starved_host.c failing_malloc.c)
add_library(starve_recorder_program MODULE starve_recorder.c failing_malloc.c)
set_target_properties(starve_recorder_program PROPERTIES PREFIX "" SUFFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(target starved_host_program starve_recorder_program)
  target_compile_options(${target} PRIVATE -O2 -g0 -fno-builtin)
  target_link_libraries(${target} PRIVATE isoprof_settings Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

isoprof_test(exhaustion_test SOURCES exhaustion_test.cc USES isoprof_harness LABELS integration)
add_dependencies(exhaustion_test starved_host_program starve_recorder_program branching_program
  split_program isoprof libisoprof)
