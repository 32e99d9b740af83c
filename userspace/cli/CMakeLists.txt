file(GLOB sources CONFIGURE_DEPENDS *.cc */*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
if(ISOPROF_CURSES)
  file(GLOB screen CONFIGURE_DEPENDS top/curses/*.cc)
else()
  set(screen top/no_curses/screen.cc)
endif()
isoprof_part(cli SOURCES ${sources} ${screen}
  USES isoprof_destinations isoprof_export isoprof_report isoprof_store_file isoprof_compat fmt::fmt
  ${CMAKE_DL_LIBS})
if(ISOPROF_CURSES)
  target_link_libraries(isoprof_cli PRIVATE PkgConfig::ncursesw)
  # Its hundreds of macros must not reach the other files of a unity build.
  set_source_files_properties(top/curses/screen.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# CLI11's debug information is vast. This file must still be optimized like the rest: the linker
# keeps one copy of each inline function, such as those of std::string, and may take it from here.
set_source_files_properties(arguments/arguments.cc PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<BOOL:${MSVC}>>:-g1>"
  COMPILE_DEFINITIONS ISOPROF_VERSION="${PROJECT_VERSION}")

add_executable(isoprof main.cc)
target_link_libraries(isoprof PRIVATE isoprof_cli isoprof_bounded_demangler)
if(TARGET isoprof-preload)
  add_dependencies(isoprof isoprof-preload)
endif()
install(TARGETS isoprof)
if(UNIX)
  install(PROGRAMS ${PROJECT_SOURCE_DIR}/service/isoprof-pyroscope TYPE BIN)
endif()

# The command writes its own man page and completions, where this machine can run it.
if(UNIX AND NOT CMAKE_CROSSCOMPILING AND NOT ISOPROF_SANITIZE)
  set(kinds man bash zsh fish)
  set(files isoprof.1 isoprof.bash _isoprof isoprof.fish)
  foreach(kind file IN ZIP_LISTS kinds files)
    add_custom_command(OUTPUT ${file} COMMAND isoprof generate ${kind} > ${file} DEPENDS isoprof)
  endforeach()
  add_custom_target(isoprof-manuals ALL DEPENDS ${files})
  set(here ${CMAKE_CURRENT_BINARY_DIR})
  set(share ${CMAKE_INSTALL_DATADIR})
  install(FILES ${here}/isoprof.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${here}/isoprof.bash DESTINATION ${share}/bash-completion/completions RENAME isoprof)
  install(FILES ${here}/_isoprof DESTINATION ${share}/zsh/site-functions)
  install(FILES ${here}/isoprof.fish DESTINATION ${share}/fish/vendor_completions.d)
endif()
