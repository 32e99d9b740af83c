add_subdirectory(region)
file(GLOB sources CONFIGURE_DEPENDS *.cc */*.cc)
list(FILTER sources EXCLUDE REGEX "/runtimes/region/[a-z_]*\\.cc$")
isoprof_part(runtimes SOURCES ${sources} USES isoprof_symbols isoprof_compat)
