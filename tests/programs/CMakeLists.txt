# Small programs with known answers, for tests to record: NAME.c or NAME.cc makes NAME_program.
# They are built as distributions build theirs, without frame pointers, and are never sanitized.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()

set(options -O2 -g2 -fomit-frame-pointer -Wall -Wextra $<$<BOOL:${ISOPROF_WERROR}>:-Werror>)
add_custom_target(test_programs)
file(GLOB sources CONFIGURE_DEPENDS *.c *.cc)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name}_program ${source})
  target_compile_options(${name}_program PRIVATE ${options})
  target_link_libraries(${name}_program PRIVATE Threads::Threads)
  add_dependencies(test_programs ${name}_program)
endforeach()

# Each of its 10,000 recordings would read its debug information.
target_compile_options(harm_host_program PRIVATE -g0)
if(ISOPROF_SANITIZE)
  # They load the sanitized library, whose runtime must be there from the start.
  foreach(program harm_host_program latecomer_program)
    target_link_options(${program} PRIVATE LINKER:--no-as-needed -fsanitize=${ISOPROF_SANITIZE})
  endforeach()
endif()

set(frame_register_x86_64 rbp)
set(frame_register_aarch64 x29)
set(frame_register_riscv64 s0)
target_compile_definitions(habits_program PRIVATE
  FRAME_REGISTER="${frame_register_${CMAKE_SYSTEM_PROCESSOR}}")
foreach(name InFirst InSecond)
  add_library(${name}_program MODULE plugin/plugin.c)
  target_compile_options(${name}_program PRIVATE ${options} -DNAME=${name})
  set_target_properties(${name}_program PROPERTIES PREFIX "" SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(test_programs ${name}_program)
endforeach()

add_executable(static_split_program split.c)
target_link_options(static_split_program PRIVATE -static)
add_dependencies(test_programs static_split_program)

# vm_program runs on libisoprof-core, and vm_full_program is the same on libisoprof.
add_library(vm_objects OBJECT vm/main.c vm/running.c vm/rough.c vm/enduring.c
  vm/described.c)
target_compile_options(vm_objects PRIVATE ${options})
target_compile_definitions(vm_objects PRIVATE _GNU_SOURCE)
target_include_directories(vm_objects PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/userspace/include)
function(add_vm_program name library)
  add_executable(${name})
  # The settings bring the runtime that a sanitized library needs.
  target_link_libraries(${name} PRIVATE vm_objects ${library} isoprof_settings Threads::Threads)
  set_target_properties(${name} PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
  add_dependencies(test_programs ${name})
endfunction()
add_vm_program(vm_program isoprof::core)
add_vm_program(vm_full_program isoprof::isoprof)

add_library(early_init SHARED vm/early_init.c)
target_compile_options(early_init PRIVATE ${options})
target_link_libraries(early_init PUBLIC isoprof::core)
add_vm_program(vm_early_program early_init)
target_link_options(vm_early_program PRIVATE LINKER:--no-as-needed)
