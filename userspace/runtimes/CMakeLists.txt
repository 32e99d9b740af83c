file(GLOB sources CONFIGURE_DEPENDS *.cc */*.cc)
isoprof_part(runtimes SOURCES ${sources} USES isoprof_symbols isoprof_unwind isoprof_compat fmt::fmt)
