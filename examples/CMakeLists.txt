add_executable(hello hello.c)
target_link_libraries(hello PRIVATE isoprof::isoprof isoprof_settings)
add_custom_target(examples DEPENDS hello)

find_path(ISOPROF_LUA_INCLUDE_DIR lua5.4/lua.h DOC "Folder that holds lua5.4/lua.h")
# The example takes the address of Lua's loop, and wraps one of its calls, so it needs the archive.
find_library(ISOPROF_LUA_ARCHIVE NAMES liblua5.4.a)
if(NOT ISOPROF_LUA_INCLUDE_DIR OR NOT ISOPROF_LUA_ARCHIVE OR APPLE)
  message(NOTICE "Skipping examples/lua_host: it takes Lua 5.4's static library (Debian: "
    "liblua5.4-dev), and a linker with --wrap")
  return()
endif()

add_executable(lua_host lua_host/coroutines.cc lua_host/frames.cc lua_host/heap.cc lua_host/main.cc
  lua_host/names.cc lua_host/script.cc)
target_include_directories(lua_host SYSTEM PRIVATE ${ISOPROF_LUA_INCLUDE_DIR}/lua5.4)
target_link_options(lua_host PRIVATE LINKER:--wrap=lua_load)
target_link_libraries(lua_host PRIVATE
  isoprof::isoprof isoprof_settings ${ISOPROF_LUA_ARCHIVE} ${CMAKE_DL_LIBS} Threads::Threads)
add_dependencies(examples lua_host)
