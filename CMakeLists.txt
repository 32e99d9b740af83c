cmake_minimum_required(VERSION 3.22)
project(isoprof VERSION 1.0.0 DESCRIPTION "Sampling profiler and timeline for programs that run isolates"
        LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(CMakeDependentOption)
include(GNUInstallDirs)
cmake_dependent_option(ISOPROF_BPF "Build the BPF backend (needs clang, bpftool and libbpf)" ON
  "CMAKE_SYSTEM_NAME STREQUAL Linux;CMAKE_SYSTEM_PROCESSOR MATCHES x86_64|aarch64" OFF)
option(ISOPROF_WERROR "Treat compiler warnings as errors" OFF)
set(ISOPROF_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Parts.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(compat)
add_subdirectory(userspace)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples)
  option(BUILD_TESTING "Build the tests" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
