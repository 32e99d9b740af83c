# Fails if the object files need a symbol that neither they define nor the list allows.
#   cmake -DNM=nm -DOBJECTS="a.o;b.o" -DALLOWED=list.txt -P allow_list.cmake
cmake_minimum_required(VERSION 3.22)

function(list_symbols which result)
  execute_process(COMMAND ${NM} --portability ${which} ${OBJECTS} OUTPUT_VARIABLE text
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^ \n]+ [A-Za-z][ \n]" symbols "${text}")
  list(TRANSFORM symbols REPLACE " .*" "")
  if(NOT symbols)
    message(FATAL_ERROR "${NM} ${which} finds no symbol in ${OBJECTS}")
  endif()
  set(${result} ${symbols} PARENT_SCOPE)
endfunction()

list_symbols(--undefined-only needed)
list_symbols(--defined-only defined)
file(STRINGS ${ALLOWED} allowed REGEX "^[^#]")
list(REMOVE_ITEM needed ${defined} ${allowed})
if(needed)
  message(FATAL_ERROR "Not in ${ALLOWED}: ${needed}")
endif()
