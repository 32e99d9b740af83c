#include "coroutines.h"

#include "frames.h"

namespace {

constexpr int kFailed = -1;

// Passes the newest `count` values of `caller` to the coroutine. Returns how many it has passed
// back, or kFailed with the error in their place.
int Resume(lua_State* caller, lua_State* coroutine, int count) {
  if (!lua_checkstack(coroutine, count))
    return lua_pushliteral(caller, "too many arguments to resume"), kFailed;
  lua_xmove(caller, coroutine, count);
  int status = LUA_OK;
  {
    const Fiber fiber(coroutine);
    status = lua_resume(coroutine, caller, count, &count);
  }
  if (status > LUA_YIELD) return lua_xmove(coroutine, caller, 1), kFailed;
  if (lua_checkstack(caller, count + 1)) return lua_xmove(coroutine, caller, count), count;
  lua_pop(coroutine, count);
  return lua_pushliteral(caller, "too many results to resume"), kFailed;
}

int CoroutineResume(lua_State* caller) {
  luaL_checktype(caller, 1, LUA_TTHREAD);
  const int count = Resume(caller, lua_tothread(caller, 1), lua_gettop(caller) - 1);
  // The verdict takes the place of the coroutine, before all that it gave.
  lua_pushboolean(caller, count != kFailed);
  lua_replace(caller, 1);
  return lua_gettop(caller);
}

int CallWrapped(lua_State* caller) {
  lua_State* coroutine = lua_tothread(caller, lua_upvalueindex(1));
  if (const int count = Resume(caller, coroutine, lua_gettop(caller)); count != kFailed)
    return count;
  if (lua_status(coroutine) > LUA_YIELD) {
    // This closes its variables, which may change the error.
    const Fiber fiber(coroutine);
    lua_resetthread(coroutine);
    lua_xmove(coroutine, caller, 1);
  }
  if (lua_type(caller, -1) == LUA_TSTRING) {
    luaL_where(caller, 1);
    lua_rotate(caller, -2, 1);
    lua_concat(caller, 2);
  }
  return lua_error(caller);
}

int CoroutineWrap(lua_State* caller) {
  luaL_checktype(caller, 1, LUA_TFUNCTION);
  lua_State* coroutine = lua_newthread(caller);
  lua_pushvalue(caller, 1);
  lua_xmove(caller, coroutine, 1);
  lua_pushcclosure(caller, CallWrapped, 1);
  return 1;
}

}  // namespace

void ReplaceCoroutineFunctions(lua_State* state) {
  const luaL_Reg functions[] = {{"resume", CoroutineResume}, {"wrap", CoroutineWrap}, {}};
  lua_getglobal(state, LUA_COLIBNAME);
  luaL_setfuncs(state, functions, 0);
  lua_pop(state, 1);
}
