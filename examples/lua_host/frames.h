// Lets isoprof read Lua's frames where they lie, so that a call costs nothing and no hook is set.
#pragma once

#include <isoprof/isoprof.h>

#include <lua.hpp>

// For isoprof_options.
isoprof_frame_layout LuaFrameLayout();
// For the start of each thread that runs Lua.
void SetFrameRootOfThisThread();

// While this lives, its thread runs that coroutine. Every lua_resume makes one by itself.
class Fiber {
 public:
  explicit Fiber(lua_State* coroutine);
  Fiber(const Fiber&) = delete;
  ~Fiber();

  lua_State* const running;
  const Fiber* const resumer;
};
