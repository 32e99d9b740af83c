#include "anchors.h"

#include <unwind.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace {

struct NativeFrame {
  uintptr_t function;
  ptrdiff_t distance;  // of its lowest address from the event
};
using NativeStack = std::vector<NativeFrame>;  // the innermost first

struct Stacks {
  NativeStack of_call;
  NativeStack of_count;
};

void NoteStack(lua_State* state, lua_Debug* event) {
  Stacks& stacks = **static_cast<Stacks**>(lua_getextraspace(state));
  NativeStack& stack = event->event == LUA_HOOKCOUNT ? stacks.of_count : stacks.of_call;
  stack.clear();
  const auto add = [](_Unwind_Context* frame, void* frames) {
    static_cast<NativeStack*>(frames)->push_back(
        {_Unwind_GetRegionStart(frame), static_cast<ptrdiff_t>(_Unwind_GetCFA(frame))});
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(add, &stack);
  for (NativeFrame& frame : stack) frame.distance -= reinterpret_cast<ptrdiff_t>(event);
}

struct Distances {
  ptrdiff_t of_call = 0;
  ptrdiff_t of_count = 0;
};

// The loop calls both hooks, each by a way of its own. So it is the last frame that they share.
Distances Measure() {
  const std::unique_ptr<lua_State, decltype(&lua_close)> state(luaL_newstate(), lua_close);
  if (!state) return {};
  Stacks stacks;
  *static_cast<Stacks**>(lua_getextraspace(state.get())) = &stacks;
  lua_sethook(state.get(), NoteStack, LUA_MASKCALL | LUA_MASKCOUNT, 1);
  if (luaL_dostring(state.get(), "local function f() end f()")) return {};
  const auto [call, count] =
      std::mismatch(stacks.of_call.rbegin(), stacks.of_call.rend(), stacks.of_count.rbegin(),
                    stacks.of_count.rend(),
                    [](NativeFrame a, NativeFrame b) { return a.function == b.function; });
  if (call == stacks.of_call.rbegin()) return {};
  return {std::prev(call)->distance, std::prev(count)->distance};
}

}  // namespace

const void* AnchorOf(const lua_Debug& event) {
  static const Distances distances = Measure();
  return reinterpret_cast<const char*>(&event) +
         (event.event == LUA_HOOKCOUNT ? distances.of_count : distances.of_call);
}
