# Prepares a tarball that needs nothing of a system but glibc. bundle_libraries.cmake fills it.

option(ISOPROF_BUNDLE "Put the command's libraries into the tarball, on Debian and its kin" ON)
set(ISOPROF_NOTICES "" CACHE PATH "Folder with the notices of bundled libraries that dpkg does not know")
# The libraries must be this system's own, since their notices come from its packages.
find_program(ISOPROF_DPKG_QUERY dpkg-query)
if(NOT ISOPROF_BUNDLE OR NOT ISOPROF_DPKG_QUERY OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux
   OR CMAKE_CROSSCOMPILING OR CMAKE_SKIP_RPATH OR CMAKE_SKIP_INSTALL_RPATH
   OR ISOPROF_CORE_ONLY OR ISOPROF_SANITIZE OR NOT ISOPROF_INSTALL)
  return()
endif()

# Neither ldconfig nor libisoprof looks in this folder, so no other program loads from it.
file(RELATIVE_PATH CPACK_ISOPROF_BUNDLED ${CMAKE_INSTALL_FULL_BINDIR}
  ${CMAKE_INSTALL_FULL_LIBDIR}/isoprof/bundled)

# The tarball's command is linked on its own, so that the installed one has no search path at all.
add_executable(isoprof-bundled ${PROJECT_SOURCE_DIR}/userspace/cli/main.cc)
get_target_property(parts isoprof LINK_LIBRARIES)
target_link_libraries(isoprof-bundled PRIVATE ${parts})
set_target_properties(isoprof-bundled PROPERTIES
  INSTALL_RPATH $ORIGIN/${CPACK_ISOPROF_BUNDLED} BUILD_WITH_INSTALL_RPATH ON EXPORT_COMPILE_COMMANDS OFF)
# That makes it a DT_RPATH. Unlike a DT_RUNPATH, it also holds for what the libraries need in turn,
# and it comes before an LD_LIBRARY_PATH that is meant for the profiled program.
target_link_options(isoprof-bundled PRIVATE LINKER:--disable-new-dtags)

# cpack hands its scripts only the variables whose names start so.
set(CPACK_ISOPROF_PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(CPACK_ISOPROF_BINDIR ${CMAKE_INSTALL_BINDIR})
set(CPACK_ISOPROF_DOCDIR ${CMAKE_INSTALL_DOCDIR})
set(CPACK_ISOPROF_NOTICES ${ISOPROF_NOTICES})
set(CPACK_ISOPROF_DPKG_QUERY ${ISOPROF_DPKG_QUERY})
set(CPACK_ISOPROF_HEADER_NAMES ${ISOPROF_HEADER_NAMES})
set(CPACK_ISOPROF_HEADER_FILES ${ISOPROF_HEADER_FILES})
list(APPEND CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/bundle_libraries.cmake)
