# One header for each thing that differs by system or CPU; the folders below hold the versions.
file(GLOB sources CONFIGURE_DEPENDS *.cc posix/*.cc linux/*.cc)
isoprof_part(compat SOURCES ${sources} USES isoprof_base isoprof_model Threads::Threads)
