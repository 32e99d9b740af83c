# Each part uses only parts that stand before it.
foreach(part base model region timeline region_reader buffer recording profile export unwind symbols
    ebpf recorder api cli)
  add_subdirectory(${part})
endforeach()
