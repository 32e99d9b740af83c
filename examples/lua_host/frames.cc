#include "frames.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <string_view>

#include "anchors.h"

namespace {

// Lua has no public identity for a running call. This one stays the same until the call ends.
const void* IdOf(const lua_Debug& call) { return call.i_ci; }

std::string ReadLine(const char* path, int number) {
  std::ifstream file(path);
  std::string line;
  while (number > 0 && std::getline(file, line)) --number;
  return number == 0 ? line : "";
}

// The NAME in `function NAME(` or `NAME = function(`. Lua itself knows only what a caller calls a
// function, and not even that after a tail call, in pcall or at the start of a coroutine.
std::string DefinedName(std::string line) {
  const auto in_name = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '.' || c == ':';
  };
  constexpr std::string_view kKeyword = "function";
  const size_t keyword = line.find(kKeyword);
  if (keyword == std::string::npos) return "";
  std::string name;
  size_t at = line.find_first_not_of(" \t", keyword + kKeyword.size());
  while (at < line.size() && in_name(line[at])) name += line[at++];
  if (!name.empty()) return name;

  line.resize(keyword);
  at = line.find_last_not_of(" \t");
  if (at == std::string::npos || line[at] != '=') return "";
  for (at = line.find_last_not_of(" \t=") + 1; at > 0 && in_name(line[at - 1]); --at) {
    name.insert(0, 1, line[at - 1]);
  }
  return name;
}

}  // namespace

void Frames::OnHook(lua_State* thread, lua_Debug& event) {
  if (event.event == LUA_HOOKCOUNT) return PushAll(thread, AnchorOf(event));
  ReturnToCaller(thread);
  if (event.event != LUA_HOOKRET) Push(thread, event, AnchorOf(event));
}

void Frames::ReturnToCaller(lua_State* thread) {
  lua_Debug caller;
  const void* caller_id = lua_getstack(thread, 1, &caller) ? IdOf(caller) : nullptr;
  size_t first_own = calls_.size();
  for (size_t i = calls_.size(); i-- > 0;) {
    if (calls_[i].thread != thread) continue;
    if (calls_[i].id == caller_id) return DropFrom(i + 1);
    first_own = i;
  }
  DropFrom(first_own);
  // The coroutine has just been resumed. Its next instruction shows where the loop's frame is.
  if (caller_id) lua_sethook(thread, lua_gethook(thread), kEvents | LUA_MASKCOUNT, 1);
}

void Frames::PushAll(lua_State* thread, const void* anchor) {
  lua_sethook(thread, lua_gethook(thread), kEvents, 0);
  DropFrom(std::ranges::find(calls_, thread, &Call::thread) - calls_.begin());
  lua_Debug call;
  int levels = 0;
  while (lua_getstack(thread, levels, &call)) ++levels;
  while (levels-- > 0 && lua_getstack(thread, levels, &call)) Push(thread, call, anchor);
}

// A C function gets no frame, since it has a native one.
void Frames::Push(lua_State* thread, lua_Debug& call, const void* anchor) {
  lua_getinfo(thread, "S", &call);
  calls_.push_back({thread, IdOf(call), depth_});
  if (*call.what == 'C') return;
  calls_.back().depth = isoprof_frame_push(NameOf(call), anchor);
  depth_ = calls_.back().depth + 1;
}

void Frames::DropFrom(size_t index) {
  if (index >= calls_.size()) return;
  depth_ = calls_[index].depth;
  isoprof_frame_restore(depth_);
  calls_.resize(index);
}

// isoprof_intern_function takes a lock, so each function is named once.
isoprof_name Frames::NameOf(const lua_Debug& function) {
  const int line = function.linedefined;
  const char* path = *function.source == '@' ? function.source + 1 : nullptr;
  const char* chunk = path ? path : function.short_src;
  for (auto [known, end] = functions_.equal_range(line); known != end; ++known) {
    if (known->second.chunk == chunk) return known->second.name;
  }
  std::string name = line == 0 ? "(main chunk)" : path ? DefinedName(ReadLine(path, line)) : "";
  if (name.empty()) name = "(anonymous)";
  const isoprof_name interned = isoprof::Intern(name.c_str(), chunk, line);
  functions_.emplace(line, Function{chunk, interned});
  return interned;
}
