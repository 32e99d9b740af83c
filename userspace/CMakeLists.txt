# Each part uses only parts that stand before it.
foreach(part base model region timeline region_reader recording profile export unwind symbols ebpf recorder api cli)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
