# The reader of DWARF, what naming costs, and naming when memory runs out.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()

set(sources dwarf_test.cc growth_test.cc)
if(NOT ISOPROF_SANITIZE)
  # A sanitizer has a malloc of its own.
  list(APPEND sources failing_malloc.cc out_of_memory_test.cc)
endif()
isoprof_test(naming_test SOURCES ${sources} USES isoprof_symbols)

# symbols_test builds one program with each compiler and linker.
add_dependencies(naming_test symbols_test)
target_compile_definitions(naming_test PRIVATE
  PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/../symbols/programs/")

function(naming_library name source)
  add_library(${name} MODULE programs/${source})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE ${ARGN})
  add_dependencies(naming_test ${name})
  string(TOUPPER ${name} macro)
  target_compile_definitions(naming_test PRIVATE ${macro}="$<TARGET_FILE:${name}>")
endfunction()
naming_library(hundred_members members.cc -O0 -g -DREPEAT=HUNDRED)
naming_library(thousand_members members.cc -O0 -g -DREPEAT=THOUSAND)
naming_library(inlined_dwarf4 inlined.cc -O2 -gdwarf-4 -ffunction-sections)
naming_library(inlined_dwarf5 inlined.cc -O2 -gdwarf-5 -ffunction-sections)
