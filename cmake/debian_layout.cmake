# Run by cpack on the staged files. Debian keeps two of them differently from other systems.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
if(CPACK_GENERATOR STREQUAL DEB AND EXISTS ${share}/zsh)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  execute_process(COMMAND gzip -9n ${share}/man/man1/isoprof.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
