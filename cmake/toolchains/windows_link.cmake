# Part of windows.cmake. Debian's mingw gcc ignores -fuse-ld=lld, so clang drives the link, with
# gcc's own runtime libraries.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name= OUTPUT_VARIABLE runtime
  OUTPUT_STRIP_TRAILING_WHITESPACE)
foreach(rule CMAKE_CXX_LINK_EXECUTABLE CMAKE_CXX_CREATE_SHARED_LIBRARY)
  string(REPLACE "<CMAKE_CXX_COMPILER>"
    "clang++ --target=x86_64-w64-mingw32 -fuse-ld=lld -Qunused-arguments -pthread -L${runtime}"
    ${rule} "${${rule}}")
endforeach()
