if(ISOPROF_BPF)
  isoprof_test(ebpf_test SOURCES kernel_version_test.cc ledger_test.cc programs_test.cc
    open_in_root_test.cc process_memory_test.cc scope_test.cc side_band_test.cc USES isoprof_ebpf PkgConfig::libbpf)
endif()
