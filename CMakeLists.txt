cmake_minimum_required(VERSION 3.22)
project(isoprof VERSION 1.0.0 DESCRIPTION "Sampling profiler and timeline for programs that run isolates"
        LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(CMakeDependentOption)
include(GNUInstallDirs)
option(ISOPROF_CORE_ONLY "Build only libisoprof-core, which needs no other library" OFF)
option(ISOPROF_INSTALL "Build and install every part, not only those that are linked" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(ISOPROF_BPF "Build the BPF backend (needs clang, bpftool and libbpf)" ON
  "NOT ISOPROF_CORE_ONLY;CMAKE_SYSTEM_NAME STREQUAL Linux;CMAKE_SYSTEM_PROCESSOR MATCHES x86_64|aarch64" OFF)
option(ISOPROF_WERROR "Treat compiler warnings as errors" OFF)
set(ISOPROF_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Parts.cmake)
include(cmake/Dependencies.cmake)

set(exclusion "")
if(NOT ISOPROF_INSTALL)
  set(exclusion EXCLUDE_FROM_ALL)
endif()
add_subdirectory(compat ${exclusion})
add_subdirectory(userspace ${exclusion})

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT ISOPROF_CORE_ONLY)
  add_subdirectory(examples)
  option(BUILD_TESTING "Build the tests" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
