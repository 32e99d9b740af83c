if(NOT ISOPROF_BPF)
  isoprof_part(ebpf SOURCES absent.cc USES isoprof_model)
  target_compile_definitions(isoprof_ebpf PRIVATE
    "ISOPROF_NO_BPF_CAUSE=\"${ISOPROF_NO_BPF_CAUSE}\"" "ISOPROF_NO_BPF_CURE=\"${ISOPROF_NO_BPF_CURE}\"")
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Bpf.cmake)
isoprof_bpf_skeleton(sampler)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/absent.cc$")
isoprof_part(ebpf SOURCES ${sources} sampler.skel.h USES isoprof_compat PkgConfig::libbpf fmt::fmt)
target_include_directories(isoprof_ebpf SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
