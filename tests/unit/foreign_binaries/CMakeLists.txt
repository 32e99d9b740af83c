# The PE and Mach-O readers, against binaries that are built here. NAME.nm lists the symbols of NAME.
option(ISOPROF_TEST_FOREIGN_BINARIES "Test the PE and Mach-O readers; see scripts/stages/sanitizers" OFF)
if(NOT ISOPROF_TEST_FOREIGN_BINARIES)
  return()
endif()

foreach(tool clang lld lld-link llvm-nm llvm-readobj x86_64-w64-mingw32-ld)
  find_program(ISOPROF_TEST_${tool} ${tool} REQUIRED)
endforeach()
set(folder ${CMAKE_CURRENT_BINARY_DIR}/programs)
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/programs)
file(MAKE_DIRECTORY ${folder})
isoprof_test(foreign_binaries_test SOURCES macho_test.cc pe_test.cc USES isoprof_symbols)
target_compile_definitions(foreign_binaries_test PRIVATE PROGRAMS="${folder}/")

# foreign_binary(NAME command... [COMMAND more...])
function(foreign_binary name)
  add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${sources}/names.cc ${sources}/frames.s
    WORKING_DIRECTORY ${folder} VERBATIM COMMAND ${ARGN})
  target_sources(foreign_binaries_test PRIVATE ${folder}/${name})
endfunction()

set(compile ${ISOPROF_TEST_clang} -O2 -funwind-tables -w -c)
set(gnu_ld ${ISOPROF_TEST_x86_64-w64-mingw32-ld})
set(lld_link ${ISOPROF_TEST_lld-link} /nodefaultlib /entry:start /subsystem:console)
foreign_binary(frames.dll ${compile} --target=x86_64-w64-mingw32 ${sources}/frames.s -o frames.o
  COMMAND ${gnu_ld} --shared --image-base 0 -e parent frames.o -o frames.dll
  COMMAND ${ISOPROF_TEST_llvm-nm} frames.dll > frames.dll.nm
  COMMAND ${gnu_ld} --shared -s -e parent frames.o -o stripped.dll)
foreign_binary(mingw.exe ${compile} --target=x86_64-w64-mingw32 ${sources}/names.cc -o mingw.o
  COMMAND ${gnu_ld} --image-base 0 -e start mingw.o -o mingw.exe
  COMMAND ${ISOPROF_TEST_llvm-nm} mingw.exe > mingw.exe.nm)
foreign_binary(msvc.exe
  ${compile} --target=x86_64-windows-msvc -DWITH_MARKER -g -gcodeview ${sources}/names.cc -o msvc.obj
  COMMAND ${lld_link} /base:0 /debug:symtab msvc.obj /out:listed.exe
  COMMAND ${ISOPROF_TEST_llvm-nm} listed.exe > msvc.exe.nm
  COMMAND ${lld_link} /debug msvc.obj /out:msvc.exe
  COMMAND ${ISOPROF_TEST_llvm-readobj} --coff-debug-directory msvc.exe > msvc.exe.debug
  COMMAND ${lld_link} /debug msvc.obj /out:remote.exe [[/pdbaltpath:\\host\share\remote.pdb]]
  COMMAND ${compile} --target=x86_64-windows-msvc -DWITH_MARKER ${sources}/names.cc -o publics.obj
  COMMAND ${lld_link} /debug publics.obj /out:publics.exe)

# Debian puts only some of LLVM's tools on the PATH.
file(REAL_PATH ${ISOPROF_TEST_llvm-nm} llvm_nm)
get_filename_component(llvm ${llvm_nm} DIRECTORY)
find_program(ISOPROF_ZIG zig REQUIRED)
foreach(cpu aarch64 x86_64)
  foreign_binary(${cpu}.macho ${ISOPROF_ZIG} cc -target ${cpu}-macos -O2 -g -x c++ ${sources}/names.cc
      -Wl,-e,_start -o ${cpu}.macho
    COMMAND ${llvm_nm} ${cpu}.macho > ${cpu}.macho.nm
    COMMAND ${llvm}/llvm-dwarfdump --uuid ${cpu}.macho > ${cpu}.macho.uuid)
endforeach()
foreign_binary(fat.macho ${llvm}/llvm-lipo -create aarch64.macho x86_64.macho -output fat.macho
  DEPENDS ${folder}/aarch64.macho ${folder}/x86_64.macho)
foreign_binary(lld.macho ${compile} --target=arm64-apple-macos11 ${sources}/names.cc -o macos.o
  COMMAND ${ISOPROF_TEST_lld} -flavor darwin -arch arm64 -platform_version macos 11 11 -e _start
    macos.o -o lld.macho
  COMMAND ${llvm_nm} lld.macho > lld.macho.nm
  COMMAND ${llvm}/llvm-strip lld.macho -o stripped.macho)
