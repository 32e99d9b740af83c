# What `cpack` makes: a tarball that works at any prefix, and on Debian's kin a .deb.

set(CPACK_GENERATOR TGZ)
find_program(ISOPROF_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(ISOPROF_DPKG_SHLIBDEPS AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND CPACK_GENERATOR DEB)
endif()
string(TOLOWER isoprof-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${ISOPROF_CPU} CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CONTACT "The isoprof project")
set(CPACK_PACKAGE_DESCRIPTION "isoprof records whole stacks from stock binaries, by BPF or without privilege.
This package holds the command, and the libraries that a VM links.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(CPACK_ISOPROF_STRIP ${CMAKE_STRIP})
  list(APPEND CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/strip_archives.cmake)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/triggers)
file(CONFIGURE OUTPUT ${CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA} CONTENT "activate-noawait ldconfig\n")
if(NOT ISOPROF_CORE_ONLY)
  # pkg-config answers for isoprof only if it also finds what the static library needs.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdw-dev, libelf-dev, libfmt-dev, liblzma-dev, zlib1g-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "curl, libdebuginfod1")
  if(ISOPROF_BPF)
    string(PREPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS "libbpf-dev, ")
  endif()
endif()

include(CPack)
