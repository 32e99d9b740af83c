# Holds the unwinder against the true stack, at every instruction of a program.
find_program(ISOPROF_ORACLE_CLANG clang++)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64
    OR CMAKE_CROSSCOMPILING OR ISOPROF_SANITIZE OR NOT ISOPROF_ORACLE_CLANG)
  return()
endif()

set(gcc g++)
set(clang ${ISOPROF_ORACLE_CLANG})
foreach(compiler gcc clang)
  foreach(level O0 O2)
    add_custom_command(OUTPUT ${compiler}_${level} DEPENDS stepped.cc VERBATIM
      COMMAND ${${compiler}} -${level} -Wl,-z,lazy ${CMAKE_CURRENT_SOURCE_DIR}/stepped.cc
        -o ${compiler}_${level})
    list(APPEND stepped ${compiler}_${level})
  endforeach()
endforeach()
add_custom_target(stepped_programs DEPENDS ${stepped})

isoprof_test(oracle_test SOURCES oracle_test.cc USES isoprof_recorder)
target_compile_definitions(oracle_test PRIVATE ISOPROF_STEPPED_DIR="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(oracle_test stepped_programs)
