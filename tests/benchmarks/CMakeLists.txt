# Built, and not run by CTest: their figures mean something only on a quiet machine.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND OR CMAKE_CROSSCOMPILING OR ISOPROF_SANITIZE)
  return()
endif()

add_executable(api_benchmark api_benchmark.cc)
target_link_libraries(api_benchmark PRIVATE isoprof::isoprof isoprof_compat benchmark::benchmark)

add_executable(large_recording large_recording.cc)
target_link_libraries(large_recording PRIVATE isoprof_store_file isoprof_compat)

add_executable(stress_target stress_target.c)
target_link_libraries(stress_target PRIVATE isoprof_settings Threads::Threads ${CMAKE_DL_LIBS})

find_package(LibLZMA QUIET)
if(LibLZMA_FOUND)
  add_executable(pipeline_benchmark EXCLUDE_FROM_ALL comparing/pipeline.cc)
  target_link_libraries(pipeline_benchmark PRIVATE isoprof_settings ZLIB::ZLIB LibLZMA::LibLZMA)
endif()

add_subdirectory(peers)

if(ISOPROF_BPF)
  add_executable(many_cores_benchmark EXCLUDE_FROM_ALL many_cores.cc)
  target_link_libraries(many_cores_benchmark PRIVATE isoprof_recorder isoprof_profile isoprof_store_file)
endif()
