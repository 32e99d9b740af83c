# The fuzzer, and the small binaries that it starts from. scripts/by-hand/fuzz builds it.
if(NOT ISOPROF_SANITIZE MATCHES fuzzer-no-link)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(fuzzer ${sources} ../support/stopped_vm.cc
  ${PROJECT_SOURCE_DIR}/userspace/backends/ebpf/globs.cc)
# One file for all the targets would keep one core busy, and be compiled again after each change.
set_target_properties(fuzzer PROPERTIES UNITY_BUILD_BATCH_SIZE 5)
target_link_libraries(fuzzer PRIVATE isoprof_export isoprof_replay isoprof_bounded_demangler)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -fuse-ld=lld)

set(folder ${CMAKE_CURRENT_BINARY_DIR}/programs)
file(MAKE_DIRECTORY ${folder})
target_compile_definitions(fuzzer PRIVATE FUZZ_PROGRAMS="${folder}/"
  FUZZ_WORKLOADS="${PROJECT_SOURCE_DIR}/tests/workloads")

# seed_program(NAME SOURCE clang options...), where SOURCE is under tests.
function(seed_program name source)
  set(source ${PROJECT_SOURCE_DIR}/tests/${source})
  add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${source} WORKING_DIRECTORY ${folder} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -O2 -funwind-tables -Qunused-arguments -nostdlib -fuse-ld=lld ${ARGN} ${source} -o ${name})
  target_sources(fuzzer PRIVATE ${folder}/${name})
endfunction()

set(names unit/foreign_binaries/programs/names.cc)
set(elf --target=x86_64-linux-gnu -shared -fPIC -Wl,--build-id)
seed_program(names.so ${names} ${elf} -g)
seed_program(dwarf4.so ${names} ${elf} -gdwarf-4 -ffunction-sections)
seed_program(split.so ${names} ${elf} -g -gsplit-dwarf)
seed_program(stripped.so ${names} ${elf} -s)
seed_program(snapshot.so ${names} ${elf} -g -Wl,--defsym=_kDartIsolateSnapshotInstructions=1)
seed_program(rules.so unit/symbols/programs/rules.c ${elf} [[-DRETURN_COLUMN="16"]])
seed_program(loop.so fuzz/programs/dart_loop.s ${elf} -g)
seed_program(vm.so fuzz/programs/vm_file.c ${elf} -s -Wl,--hash-style=gnu)
seed_program(vm_symbols.so fuzz/programs/vm_file.c ${elf} -DWITHOUT_V8 -Wl,--hash-style=sysv)
seed_program(frames.dll unit/foreign_binaries/programs/frames.s --target=x86_64-w64-mingw32 -shared -Wl,-e,parent)
seed_program(names.exe ${names} --target=x86_64-windows-msvc -g -gcodeview -Wl,/entry:start,/subsystem:console)
seed_program(names.macho ${names} --target=x86_64-apple-macos11 -stdlib=libc++ -mlinker-version=600 -Wl,-e,_start)

add_custom_command(OUTPUT ${folder}/split.dwp DEPENDS ${folder}/split.so WORKING_DIRECTORY ${folder}
  COMMAND llvm-dwp names.dwo -o split.dwp)
target_sources(fuzzer PRIVATE ${folder}/split.dwp)
