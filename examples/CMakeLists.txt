add_executable(hello hello.c)
target_link_libraries(hello PRIVATE isoprof::isoprof isoprof_settings)
add_custom_target(examples DEPENDS hello)

find_path(ISOPROF_LUA_INCLUDE_DIR lua5.4/lua.h DOC "Folder that holds lua5.4/lua.h")
# The example takes the address of Lua's loop, and wraps two of its calls, so it needs the archive.
find_library(ISOPROF_LUA_ARCHIVE NAMES liblua5.4.a)
if(NOT ISOPROF_LUA_INCLUDE_DIR OR NOT ISOPROF_LUA_ARCHIVE OR APPLE)
  message(NOTICE "Skipping examples/lua_host: it takes Lua 5.4's static library (Debian: "
    "liblua5.4-dev), and a linker with --wrap")
  return()
endif()

add_executable(lua_host)
target_link_libraries(lua_host PRIVATE isoprof::isoprof)
# The same without the library, for the benchmarks to compare with.
add_executable(bare_lua_host EXCLUDE_FROM_ALL)
target_compile_definitions(bare_lua_host PRIVATE ISOPROF_DISABLE)
foreach(host lua_host bare_lua_host)
  target_sources(${host} PRIVATE
    lua_host/frames.cc lua_host/heap.cc lua_host/main.cc lua_host/names.cc lua_host/script.cc)
  target_include_directories(${host} SYSTEM PRIVATE ${ISOPROF_LUA_INCLUDE_DIR}/lua5.4)
  target_link_options(${host} PRIVATE LINKER:--wrap=lua_resume,--wrap=lua_load)
  target_link_libraries(${host} PRIVATE
    isoprof_settings ${ISOPROF_LUA_ARCHIVE} ${CMAKE_DL_LIBS} Threads::Threads)
endforeach()
add_dependencies(examples lua_host)
