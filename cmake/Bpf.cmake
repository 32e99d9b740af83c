# isoprof_bpf_skeleton(NAME) compiles bpf/NAME.bpf.c and embeds it in NAME.skel.h, which it writes
# to the current binary folder.

function(isoprof_bpf_skeleton name)
  set(arch x86)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(arch arm64)
  endif()
  # The kernel's and libbpf's headers lie where the C compiler of the target finds them.
  set(includes ${libbpf_INCLUDE_DIRS} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM includes PREPEND -idirafter)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bpf/*.h)
  set(source ${PROJECT_SOURCE_DIR}/bpf/${name}.bpf.c)
  add_custom_command(OUTPUT ${name}.skel.h BYPRODUCTS ${name}.debug.o ${name}.bpf.o
    COMMAND ${ISOPROF_CLANG} -target bpf -mcpu=v3 -O2 -g -Wall $<$<BOOL:${ISOPROF_WERROR}>:-Werror>
      -D__TARGET_ARCH_${arch} -I${PROJECT_SOURCE_DIR} ${includes}
      -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=. -c ${source} -o ${name}.debug.o
    # Linking drops the DWARF and keeps the BTF.
    COMMAND ${ISOPROF_BPFTOOL} gen object ${name}.bpf.o ${name}.debug.o
    COMMAND ${ISOPROF_BPFTOOL} gen skeleton ${name}.bpf.o name ${name}_bpf > ${name}.skel.h
    DEPENDS ${source} ${headers} COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
