# Each part uses only parts that stand before it.
set(folders base model region timeline interrupter)
if(ISOPROF_CORE_ONLY)
  list(APPEND folders api)
else()
  list(APPEND folders preload region_reader buffer recording profile export flight unwind symbols
    ebpf fallback runtimes recorder api cli)
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
