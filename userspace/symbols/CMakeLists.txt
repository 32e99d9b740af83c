# The top folder knows no file format. Each format's folder defines the functions of binary.h.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
set(libraries isoprof_base isoprof_model isoprof_compat fmt::fmt)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  file(GLOB elf_sources CONFIGURE_DEPENDS elf/*.cc)
  list(APPEND sources ${elf_sources})
  list(APPEND libraries PkgConfig::libdw LibLZMA::LibLZMA)
endif()
isoprof_part(symbols SOURCES ${sources} USES ${libraries})
