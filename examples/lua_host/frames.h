// Keeps the thread's interpreter frames equal to a Lua state's call stack, from Lua's hooks.
//
// Calls and returns do not pair up: an error or a yield leaves functions with no return event, a
// tail call replaces one, and a resumed coroutine brings some back with no call event. So each
// event looks for its caller among the known calls, and drops whatever lies above that.
#pragma once

#include <cstdint>
#include <isoprof/isoprof.hpp>
#include <lua.hpp>
#include <string>
#include <unordered_map>
#include <vector>

// Used by the thread that runs the state.
class Frames {
 public:
  static constexpr int kEvents = LUA_MASKCALL | LUA_MASKRET;

  // After each entry into Lua.
  void Leave() { DropFrom(0); }

  void OnHook(lua_State* thread, lua_Debug& event);

 private:
  struct Call {
    lua_State* thread;
    const void* id;
    uint32_t depth;  // of the interpreter frames below it
  };
  struct Function {
    std::string chunk;
    isoprof_name name;
  };

  void ReturnToCaller(lua_State* thread);
  void PushAll(lua_State* thread, const void* anchor);
  void Push(lua_State* thread, lua_Debug& call, const void* anchor);
  void DropFrom(size_t index);
  isoprof_name NameOf(const lua_Debug& function);

  std::vector<Call> calls_;  // of the running coroutine, above those of the ones that resumed it
  uint32_t depth_ = 0;
  std::unordered_multimap<int, Function> functions_;  // by first line
};
