// Lets isoprof read Lua's frames where they lie, so that a call costs nothing and no hook is set.
#pragma once

#include <isoprof/isoprof.h>

#include <atomic>
#include <lua.hpp>

// For isoprof_options.
isoprof_frame_layout LuaFrameLayout();
// For the start of each thread that runs Lua.
void SetFrameRootOfThisThread();

// While this lives, its thread runs that coroutine. Each call of lua_resume needs one.
class Fiber {
 public:
  // The release keeps the compiler from showing the fiber before it is filled in.
  explicit Fiber(lua_State* coroutine)
      : running(coroutine), resumer(current.load(std::memory_order_relaxed)) {
    current.store(this, std::memory_order_release);
  }
  Fiber(const Fiber&) = delete;
  ~Fiber() { current.store(resumer, std::memory_order_release); }

  // Lua keeps no note of the coroutine that runs, so this is the root of the paths.
  static constinit inline thread_local std::atomic<const Fiber*> current;

  lua_State* const running;
  const Fiber* const resumer;
};
