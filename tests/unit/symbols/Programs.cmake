# The binaries that elf_test.cc reads, from each compiler and linker that is installed.
# NAME.nm lists the symbols of NAME.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/programs)
# The "/./" must not reach the names of frames.
set(names_source ${CMAKE_CURRENT_SOURCE_DIR}/programs/./names.cc)
set(rules_source ${CMAKE_CURRENT_SOURCE_DIR}/programs/rules.c)
file(MAKE_DIRECTORY ${folder})

# symbols_program(NAME SOURCE compiler flags... [COMMAND more...])
function(symbols_program name source compiler)
  add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${source} WORKING_DIRECTORY ${folder} VERBATIM
    COMMAND ${compiler} -O2 -fno-exceptions ${source} -o ${name} ${ARGN}
    COMMAND ${CMAKE_NM} ${name} > ${name}.nm)
  target_sources(symbols_test PRIVATE ${folder}/${name})
endfunction()

set(variants default)
symbols_program(default ${names_source} ${CMAKE_CXX_COMPILER} -g -Wl,--build-id)
foreach(compiler gcc clang)
  find_program(ISOPROF_TEST_${compiler} ${compiler})
  foreach(linker bfd gold lld mold)
    find_program(ISOPROF_TEST_${linker} ld.${linker})
    if(ISOPROF_TEST_${compiler} AND ISOPROF_TEST_${linker})
      set(command ${names_source} ${ISOPROF_TEST_${compiler}} -fuse-ld=${linker})
      symbols_program(${compiler}_${linker}_pie ${command} -g -fPIE -pie)
      symbols_program(${compiler}_${linker}_fixed ${command} -gdwarf-4 -no-pie)
      list(APPEND variants ${compiler}_${linker}_pie ${compiler}_${linker}_fixed)
    endif()
  endforeach()
endforeach()
symbols_program(no_id ${names_source} ${CMAKE_CXX_COMPILER} -g -Wl,--build-id=none)
symbols_program(library ${names_source} ${CMAKE_CXX_COMPILER} -shared -fPIC -Wl,--hash-style=gnu)
symbols_program(old_library ${names_source} ${CMAKE_CXX_COMPILER} -shared -fPIC -Wl,--hash-style=sysv)

foreach(name default no_id)
  add_custom_command(OUTPUT ${folder}/${name}.stripped DEPENDS ${folder}/${name}
    WORKING_DIRECTORY ${folder} VERBATIM
    COMMAND ${CMAKE_OBJCOPY} --only-keep-debug --compress-debug-sections ${name} ${name}.debug
    COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=${name}.debug ${name} ${name}.stripped)
  target_sources(symbols_test PRIVATE ${folder}/${name}.stripped)
endforeach()

find_program(ISOPROF_TEST_xz xz)
if(ISOPROF_TEST_xz)
  add_custom_command(OUTPUT ${folder}/mini DEPENDS ${folder}/default WORKING_DIRECTORY ${folder} VERBATIM
    COMMAND ${CMAKE_OBJCOPY} --strip-debug default symbols
    COMMAND ${ISOPROF_TEST_xz} -f symbols
    COMMAND ${CMAKE_OBJCOPY} --strip-all --add-section .gnu_debugdata=symbols.xz default mini)
  target_sources(symbols_test PRIVATE ${folder}/mini)
endif()

set(x86_64_flags [[-DRETURN_COLUMN="16"]])
set(aarch64_flags [[-DRETURN_COLUMN="30"]] -mbranch-protection=standard)
set(riscv64_flags [[-DRETURN_COLUMN="1"]])
foreach(cpu x86_64 aarch64 riscv64)
  find_program(ISOPROF_TEST_${cpu} ${cpu}-linux-gnu-gcc)
  if(ISOPROF_TEST_${cpu})
    set(command ${rules_source} ${ISOPROF_TEST_${cpu}} -nostdlib ${${cpu}_flags})
    symbols_program(${cpu}_eh_frame ${command} -static -fasynchronous-unwind-tables -Wl,--no-eh-frame-hdr)
    symbols_program(${cpu}_debug_frame ${command} -static -g -fno-asynchronous-unwind-tables -fno-unwind-tables)
    symbols_program(${cpu}_shared ${command} -shared -fPIC)
  endif()
endforeach()

list(JOIN variants " " variants)
target_compile_definitions(symbols_test PRIVATE PROGRAMS="${folder}/" VARIANTS="${variants}")
