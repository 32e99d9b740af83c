// Gives scripts a coroutine.resume and a coroutine.wrap that note which coroutine runs. A VM's
// author would add that store to the VM's own function.
#pragma once

#include <lua.hpp>

// For after luaL_openlibs.
void ReplaceCoroutineFunctions(lua_State* state);
