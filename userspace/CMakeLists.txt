# Each part uses only parts that stand before it.
foreach(part base model region timeline interrupter preload region_reader buffer recording profile
    export flight unwind symbols ebpf fallback runtimes recorder api cli)
  add_subdirectory(${part})
endforeach()
