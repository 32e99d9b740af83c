# The libraries that isoprof is built on. scripts/setup installs them on Debian and Ubuntu.

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_path(ISOPROF_HEADER_LIBRARIES NAMES protozero/pbf_reader.hpp REQUIRED
  DOC "Folder with the headers of protozero, CLI11 and nlohmann-json")
include_directories(SYSTEM ${ISOPROF_HEADER_LIBRARIES})

set(ISOPROF_PKG_CONFIG_REQUIRES zlib fmt)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(APPEND ISOPROF_PKG_CONFIG_REQUIRES libdw libelf liblzma)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
  find_package(LibLZMA REQUIRED)
endif()
if(ISOPROF_BPF)
  list(APPEND ISOPROF_PKG_CONFIG_REQUIRES libbpf)
  pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET libbpf)
endif()
