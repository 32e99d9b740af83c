# One header for each thing that differs by system or CPU; the folders below hold the versions.
if(WIN32)
  set(systems windows)
elseif(APPLE)
  set(systems macos posix)
else()
  set(systems linux posix)
endif()
list(GET systems 0 system)

string(TOLOWER ${CMAKE_SYSTEM_PROCESSOR} cpu)
string(REPLACE amd64 x86_64 cpu ${cpu})
string(REPLACE arm64 aarch64 cpu ${cpu})
set(ISOPROF_CPU ${cpu} CACHE STRING "The folder of compat/arch to build with")
set(arch ${CMAKE_CURRENT_SOURCE_DIR}/arch)
# What a CPU's folder lacks comes from arch/other.
if(EXISTS ${arch}/${ISOPROF_CPU}/cycle_counter.h)
  target_include_directories(isoprof_settings INTERFACE ${arch}/${ISOPROF_CPU})
else()
  target_include_directories(isoprof_settings INTERFACE ${arch}/other)
endif()

list(TRANSFORM systems APPEND /*.cc OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS *.cc ${patterns})
isoprof_part(compat SOURCES ${sources} USES isoprof_base isoprof_model Threads::Threads)

# For programs that name the code of others. Only GNU's static runtime has the demangler that can
# be stopped; the shared one comes first, so that nothing else is taken from it.
add_library(isoprof_bounded_demangler INTERFACE)
if(system STREQUAL linux AND stdc++ IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
  target_link_libraries(isoprof_bounded_demangler INTERFACE stdc++ supc++)
  target_link_options(isoprof_bounded_demangler INTERFACE LINKER:-u,__gcclibcxx_demangle_callback)
endif()
if(WIN32)
  return()
endif()

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(posix/preload.cc PROPERTIES COMPILE_DEFINITIONS
  ISOPROF_PRELOAD_PATH="${libraries}/isoprof/libisoprof-preload${CMAKE_SHARED_LIBRARY_SUFFIX}")

set(context ${arch}/${ISOPROF_CPU}/context_${system}.cc)
if(NOT EXISTS ${context})
  set(context ${arch}/other/context_any.cc)
endif()
file(GLOB sources CONFIGURE_DEPENDS posix/signal_safe/*.cc ${system}/signal_safe/*.cc)
set(ISOPROF_SIGNAL_SAFE_SOURCES ${sources} ${context} PARENT_SCOPE)
