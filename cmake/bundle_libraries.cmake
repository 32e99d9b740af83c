# Run by cpack on the tarball's staged files, with the variables of Bundle.cmake. It adds every
# library that the command needs but glibc, and the notices of those and of the header-only ones.
cmake_policy(VERSION 3.22)
if(CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(bin ${prefix}/${CPACK_ISOPROF_BINDIR})
set(bundled ${bin}/${CPACK_ISOPROF_BUNDLED})
set(notices ${prefix}/${CPACK_ISOPROF_DOCDIR}/third-party)

# Sets `result` to the Debian package that holds `file`, or to nothing.
function(isoprof_package_of result file)
  file(REAL_PATH ${file} real)
  # dpkg may know a file of /usr/lib only by its old path in /lib.
  string(REGEX REPLACE "^/usr/lib" /lib old ${real})
  execute_process(COMMAND ${CPACK_ISOPROF_DPKG_QUERY} --search ${real} ${old} OUTPUT_VARIABLE owners ERROR_QUIET)
  string(REGEX MATCH "(^|\n)([^ \n]+): /" found "${owners}")
  set(${result} "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

# Copies a package's notice as `name`.txt, and the licenses that the notice only refers to.
# Sets `result` to the lines that say where the package's source is.
function(isoprof_copy_debian_notice result package name)
  string(REGEX REPLACE ":.*" "" folder /usr/share/doc/${package})
  if(NOT EXISTS ${folder}/copyright)
    return()
  endif()
  file(COPY_FILE ${folder}/copyright ${notices}/${name}.txt)
  file(READ ${folder}/copyright text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" licenses "${text}")
  file(COPY ${licenses} DESTINATION ${notices}/common-licenses FOLLOW_SYMLINK_CHAIN)
  execute_process(COMMAND ${CPACK_ISOPROF_DPKG_QUERY} --show
    [[--showformat=  source: apt-get source ${source:Package}=${source:Version}\n  project: ${Homepage}\n]]
    ${package} OUTPUT_VARIABLE lines COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "  project: \n" "" lines "${lines}")
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

# Copies the notice of the library `name`, to which `file` belongs, and lists it in README.txt.
function(isoprof_add_notice name file how)
  set(source "")
  if(CPACK_ISOPROF_NOTICES AND EXISTS ${CPACK_ISOPROF_NOTICES}/${name}.txt)
    file(COPY_FILE ${CPACK_ISOPROF_NOTICES}/${name}.txt ${notices}/${name}.txt)
  else()
    isoprof_package_of(package ${file})
    if(package)
      isoprof_copy_debian_notice(source ${package} ${name})
    endif()
  endif()
  if(NOT EXISTS ${notices}/${name}.txt)
    message(FATAL_ERROR "The tarball needs a notice for ${file}, and no Debian package has one. Put its "
      "license and the place of its source into DIR/${name}.txt and configure with -DISOPROF_NOTICES=DIR, "
      "or configure with -DISOPROF_BUNDLE=OFF for a tarball that uses the system's libraries.")
  endif()
  file(APPEND ${notices}/README.txt "\n${name}, ${how}\n  notice: ${name}.txt\n${source}")
endfunction()

execute_process(COMMAND ${CPACK_ISOPROF_STRIP} -o ${bin}/isoprof ${CPACK_ISOPROF_PROGRAMS}/isoprof-bundled
  COMMAND_ERROR_IS_FATAL ANY)

# The ordinary command is asked, since its search path leads to the libraries that were linked.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${CPACK_ISOPROF_PROGRAMS}/isoprof RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld(-linux.*|64)\\.so" "^lib(anl|c|dl|m|mvec|pthread|resolv|rt|util)\\.so")

cmake_host_system_information(RESULT system QUERY DISTRIB_PRETTY_NAME)
file(RELATIVE_PATH folder ${prefix} ${bundled})
file(WRITE ${notices}/README.txt "\
This archive holds the libraries below, which others wrote. It was built on ${system}.

Those that are shared lie in ${folder}. They are unchanged copies, and you may
replace each with another build of the same name. Some are under the GNU LGPL, or under the GNU GPL
with the GCC Runtime Library Exception. Parts of libstdc++ and libgcc are also linked statically.

Each \"source\" command fetches that exact source on the system named above, once its deb-src lines are
enabled. Where a notice refers to /usr/share/common-licenses, the text is in common-licenses here.
")
file(MAKE_DIRECTORY ${bundled})
foreach(library ${libraries})
  get_filename_component(soname ${library} NAME)
  file(COPY_FILE ${library} ${bundled}/${soname})
  string(REGEX REPLACE "\\.so.*" "" name ${soname})
  isoprof_add_notice(${name} ${library} "shared as ${soname}")
endforeach()
foreach(name header IN ZIP_LISTS CPACK_ISOPROF_HEADER_NAMES CPACK_ISOPROF_HEADER_FILES)
  isoprof_add_notice(${name} ${header} "compiled in from its headers")
endforeach()
