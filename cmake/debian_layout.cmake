# Run by cpack on the staged files. Debian keeps two of them differently from other systems.
# Only the .deb has the systemd unit, since that names the command by its path.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
if(CPACK_GENERATOR STREQUAL DEB AND EXISTS ${share}/zsh)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  execute_process(COMMAND gzip -9n ${share}/man/man1/isoprof.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
if(CPACK_GENERATOR STREQUAL DEB AND EXISTS ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/isoprof)
  file(COPY ${CMAKE_CURRENT_LIST_DIR}/../service/isoprof.service
    DESTINATION ${CPACK_TEMPORARY_DIRECTORY}/usr/lib/systemd/system)
endif()
