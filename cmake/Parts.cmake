# Compiler settings, and isoprof_part(), which makes one folder into one static library.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# With CMAKE_UNITY_BUILD, each part is one file, which compiles in a quarter of the time.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_library(isoprof_settings INTERFACE)
target_include_directories(isoprof_settings INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/userspace ${PROJECT_SOURCE_DIR}/userspace/include)
if(MSVC)
  target_compile_options(isoprof_settings INTERFACE /W3 /utf-8 $<$<BOOL:${ISOPROF_WERROR}>:/WX>)
else()
  target_compile_options(isoprof_settings INTERFACE -Wall -Wextra -Wshadow
    -Wno-missing-field-initializers $<$<BOOL:${ISOPROF_WERROR}>:-Werror>)
  # At -O3, gcc 12 sees an overlap in libstdc++'s sum of a literal and a string (its bug 105329).
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    target_compile_options(isoprof_settings INTERFACE
      $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-Wno-restrict>)
  endif()
endif()
if(WIN32)
  target_compile_definitions(isoprof_settings INTERFACE
    _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOGDI NOMINMAX=1 _CRT_SECURE_NO_WARNINGS)
endif()
if(ISOPROF_SANITIZE)
  # A target with this property is linked with the sanitizers' runtime, but not instrumented.
  set(instrumented $<NOT:$<BOOL:$<TARGET_PROPERTY:ISOPROF_UNINSTRUMENTED>>>)
  target_compile_options(isoprof_settings INTERFACE
    $<${instrumented}:-fsanitize=${ISOPROF_SANITIZE}> -fno-sanitize-recover=all)
  target_link_options(isoprof_settings INTERFACE -fsanitize=${ISOPROF_SANITIZE})
endif()

# isoprof_part(NAME [SOURCES files...] [USES targets...]) defines isoprof_NAME. Without SOURCES it
# takes every .cc file in the current folder.
function(isoprof_part name)
  cmake_parse_arguments(PART "" "" "SOURCES;USES" ${ARGN})
  if(NOT PART_SOURCES)
    file(GLOB PART_SOURCES CONFIGURE_DEPENDS *.cc)
  endif()
  add_library(isoprof_${name} STATIC ${PART_SOURCES})
  target_link_libraries(isoprof_${name} PUBLIC isoprof_settings ${PART_USES})
endfunction()
