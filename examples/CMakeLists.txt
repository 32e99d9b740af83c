add_executable(hello hello.c)
target_link_libraries(hello PRIVATE isoprof::isoprof isoprof_settings)
add_custom_target(examples DEPENDS hello)

find_path(ISOPROF_LUA_INCLUDE_DIR lua5.4/lua.h DOC "Folder that holds lua5.4/lua.h")
# The static library keeps the names of the interpreter's own functions; the shared one is stripped.
find_library(ISOPROF_LUA_LIBRARY NAMES liblua5.4.a lua5.4)
if(NOT ISOPROF_LUA_INCLUDE_DIR OR NOT ISOPROF_LUA_LIBRARY)
  message(NOTICE "Skipping examples/lua_host: Lua 5.4 was not found (Debian: liblua5.4-dev)")
  return()
endif()

add_executable(lua_host lua_host/anchors.cc lua_host/frames.cc lua_host/main.cc lua_host/script.cc)
target_include_directories(lua_host SYSTEM PRIVATE ${ISOPROF_LUA_INCLUDE_DIR}/lua5.4)
target_link_libraries(lua_host PRIVATE
  isoprof::isoprof isoprof_settings ${ISOPROF_LUA_LIBRARY} ${CMAKE_DL_LIBS} Threads::Threads)
add_dependencies(examples lua_host)
