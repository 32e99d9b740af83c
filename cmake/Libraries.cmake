# The libraries that users link, each shared and static, with their pkg-config and CMake files.

include(CMakePackageConfigHelpers)

# Adds to `parts` and `others` all that `target` is made of: our parts, and others' libraries.
function(isoprof_collect target)
  get_target_property(uses ${target} LINK_LIBRARIES)
  list(APPEND parts ${target})
  foreach(used ${uses})
    if(NOT used MATCHES "^isoprof_")
      list(APPEND others ${used})
    elseif(NOT used IN_LIST parts AND NOT used STREQUAL isoprof_settings)
      isoprof_collect(${used})
    endif()
  endforeach()
  set(parts ${parts} PARENT_SCOPE)
  set(others ${others} PARENT_SCOPE)
endfunction()

# A shared library of all of the parts `ARGN`, and of what they use, that exports only isoprof_*.
function(isoprof_shared_library target)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  target_link_libraries(${target} PRIVATE ${ARGN})
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # Its handlers outlive a dlclose, and must never wait for lazy binding.
    target_link_options(${target} PRIVATE
      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:-z,nodelete,-z,now)
  endif()
endfunction()

# isoprof_library(NAME ALIAS alias API parts... [REQUIRES pkg-config names...]) makes libNAME as the
# targets isoprof::alias and isoprof::alias-static.
function(isoprof_library name)
  cmake_parse_arguments(LIBRARY "" "ALIAS" "API;REQUIRES" ${ARGN})
  isoprof_shared_library(lib${name} ${LIBRARY_API})
  set_target_properties(lib${name} PROPERTIES EXPORT_NAME ${LIBRARY_ALIAS}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

  foreach(part ${LIBRARY_API})
    isoprof_collect(${part})
  endforeach()
  list(REMOVE_DUPLICATES parts)
  list(REMOVE_DUPLICATES others)
  add_library(lib${name}-static STATIC)
  foreach(part ${parts})
    get_target_property(extra ${part} SOURCES)
    list(FILTER extra INCLUDE REGEX "TARGET_OBJECTS")
    target_sources(lib${name}-static PRIVATE $<TARGET_OBJECTS:${part}> ${extra})
  endforeach()
  # A program in C does not link the C++ runtime by itself.
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(REMOVE_ITEM runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
  target_link_libraries(lib${name}-static PRIVATE ${others} ${runtime})
  target_compile_definitions(lib${name}-static INTERFACE ISOPROF_STATIC)
  set_target_properties(lib${name}-static PROPERTIES EXPORT_NAME ${LIBRARY_ALIAS}-static
    LINKER_LANGUAGE CXX)

  foreach(kind "" -static)
    set(target lib${name}${kind})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/userspace/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    add_library(isoprof::${LIBRARY_ALIAS}${kind} ALIAS ${target})
    install(TARGETS ${target} EXPORT isoprof)
  endforeach()
  if(MSVC)
    set_target_properties(lib${name}-static PROPERTIES OUTPUT_NAME ${name}-static)
    # Else its PDB would have the name of the command's.
    set_target_properties(lib${name} PROPERTIES PREFIX lib)
  endif()

  list(JOIN LIBRARY_REQUIRES " " requires)
  list(TRANSFORM runtime PREPEND -l)
  list(JOIN runtime " " runtime)
  file(RELATIVE_PATH includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/isoprof.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

function(isoprof_install_package)
  set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/isoprof)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/userspace/include/isoprof TYPE INCLUDE)
  install(EXPORT isoprof NAMESPACE isoprof:: FILE isoprof-targets.cmake DESTINATION ${folder})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/isoprof-config.cmake.in isoprof-config.cmake @ONLY)
  write_basic_package_version_file(isoprof-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/isoprof-config.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/isoprof-config-version.cmake DESTINATION ${folder})
endfunction()
