# The least version of each tool and library, and how a version is found and checked.
# docs/installing.md says what sets each of them.

set(least_GNU 11)
set(least_Clang 14)
set(least_clang 12)  # for the BPF programs
set(least_bpftool 5.13)
set(least_libbpf 1.0)
set(least_libdw 0.183)
set(least_fmt 7.1)
set(least_CLI11 2.1)
set(least_nlohmann-json 3.9)
set(least_protozero 1.7)

# Sets `result` to what is wrong with `version` of `name`, or to nothing. No version means missing.
function(isoprof_version_fault result name version)
  if(version STREQUAL "")
    set(${result} "${name} was not found" PARENT_SCOPE)
  elseif(version VERSION_LESS ${least_${name}})
    set(${result} "${name} ${version} is too old" PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()

# Stops unless `version` of the library `name` will do. `package` is its name in Debian.
function(isoprof_require name version package)
  isoprof_version_fault(fault ${name} "${version}")
  if(fault)
    message(FATAL_ERROR "${fault}. Install ${name} ${least_${name}} or later (on Debian and Ubuntu: "
      "${package}), or give its prefix in CMAKE_PREFIX_PATH.")
  endif()
endfunction()

function(isoprof_require_compiler)
  set(least ${least_${CMAKE_CXX_COMPILER_ID}})
  if(least AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS least)
    message(FATAL_ERROR "${CMAKE_CXX_COMPILER} ${CMAKE_CXX_COMPILER_VERSION} is too old. Install GCC "
      "${least_GNU} or Clang ${least_Clang} or later, and configure a new folder with CC and CXX set to it.")
  endif()
endfunction()

# Finds the header-only library `name`, and puts it on the include path. Sets `result` to the version
# in the first of the given headers that has one: as the macros PREFIX_MAJOR, PREFIX_MINOR and
# PREFIX_PATCH, or as a macro PREFIX such as 90100. For the tarball's notices, it adds the name to
# ISOPROF_HEADER_NAMES and that header to ISOPROF_HEADER_FILES.
function(isoprof_use_headers result name prefix first_header)
  set(${result} "" PARENT_SCOPE)
  if(EXISTS ${ISOPROF_HEADER_LIBRARIES}/${first_header})
    set(header_folder ${ISOPROF_HEADER_LIBRARIES})
  else()
    find_path(header_folder ${first_header} NO_CACHE)
  endif()
  foreach(header ${first_header} ${ARGN})
    if(NOT EXISTS ${header_folder}/${header})
      continue()
    endif()
    include_directories(SYSTEM ${header_folder})
    file(STRINGS ${header_folder}/${header} numbers
      REGEX "^#define ${prefix}(_MAJOR|_MINOR|_PATCH)? +[0-9]+( |$)")
    list(TRANSFORM numbers REPLACE "^#define [^ ]+ +([0-9]+).*" "\\1")
    if(numbers MATCHES "^[0-9]+$")
      math(EXPR major "${numbers} / 10000")
      math(EXPR minor "${numbers} / 100 % 100")
      math(EXPR patch "${numbers} % 100")
      set(numbers ${major} ${minor} ${patch})
    endif()
    if(numbers)
      list(JOIN numbers . version)
      set(${result} ${version} PARENT_SCOPE)
      set(ISOPROF_HEADER_NAMES ${ISOPROF_HEADER_NAMES} ${name} PARENT_SCOPE)
      set(ISOPROF_HEADER_FILES ${ISOPROF_HEADER_FILES} ${header_folder}/${header} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Sets `result` to the first version that the command `ARGN` prints.
function(isoprof_program_version result)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCH "(version | v)([0-9]+(\\.[0-9]+)+)" found "${text}")
  set(${result} "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

# Sets `result` to the version of a pkg-config module. It keeps nothing in the cache, so that
# the next run of CMake sees an upgrade.
function(isoprof_module_version result module)
  pkg_check_modules(isoprof_probe QUIET ${module})
  set(${result} "${isoprof_probe_VERSION}" PARENT_SCOPE)
  unset(isoprof_probe_FOUND CACHE)
  unset(isoprof_probe_VERSION CACHE)
endfunction()
