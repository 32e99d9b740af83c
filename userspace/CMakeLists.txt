# Each part uses only parts that stand before it.
set(folders base model in_target/region in_target/timeline in_target/interrupter)
if(ISOPROF_CORE_ONLY)
  list(APPEND folders api)
else()
  list(APPEND folders in_target/preload store/file store/memory profile report export store/pieces
    outputs/files unwind symbols runtimes backends recorder outputs/destinations api cli)
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
