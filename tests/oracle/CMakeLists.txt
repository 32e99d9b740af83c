# Holds the unwinder against the true stack, at every instruction of a program.
find_program(ISOPROF_ORACLE_CLANG clang++)
find_program(ISOPROF_ORACLE_MUSL musl-gcc)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64
    OR CMAKE_CROSSCOMPILING OR ISOPROF_SANITIZE OR NOT ISOPROF_ORACLE_CLANG OR NOT ISOPROF_ORACLE_MUSL)
  return()
endif()

add_custom_target(stepped_programs)
# stepped_program(NAME SOURCE compiler flags...)
function(stepped_program name source)
  set(sources ${source} assembly.S)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  add_custom_command(OUTPUT ${name} DEPENDS ${sources} VERBATIM
    COMMAND ${ARGN} -Wl,-z,lazy ${sources} -o ${name})
  target_sources(stepped_programs PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

foreach(level O0 O2)
  stepped_program(gcc_${level} stepped.cc g++ -${level})
  stepped_program(clang_${level} stepped.cc ${ISOPROF_ORACLE_CLANG} -${level})
endforeach()
set(musl stepped_musl.c ${ISOPROF_ORACLE_MUSL} -O2 -fno-builtin)
stepped_program(musl_shared ${musl})
stepped_program(musl_static ${musl} -static)
stepped_program(musl_without_tables ${musl} -static -fno-asynchronous-unwind-tables)

isoprof_test(oracle_test SOURCES decoder_test.cc oracle_test.cc USES isoprof_recorder ${CMAKE_DL_LIBS})
target_compile_definitions(oracle_test PRIVATE ISOPROF_STEPPED_DIR="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(oracle_test stepped_programs)
