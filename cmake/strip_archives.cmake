# Run by cpack on the staged files. CPACK_STRIP_FILES passes over static libraries, whose debug
# information would be half of a package.
file(GLOB_RECURSE archives ${CPACK_TEMPORARY_DIRECTORY}/libisoprof*.a)
if(CPACK_STRIP_FILES AND archives)
  execute_process(COMMAND ${CPACK_ISOPROF_STRIP} --strip-debug ${archives} COMMAND_ERROR_IS_FATAL ANY)
endif()
