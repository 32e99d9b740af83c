// One Lua state, which is one isolate. It runs in turns, each on whichever thread is free, and a
// turn lasts until the script waits. Beside Lua's own libraries, a script has:
//
//   host.wait(what, ms)         ends the turn, and shows as async work; it stands in for I/O
//   host.span(name, f, ...)     calls f inside a span; f may not wait
//   host.tag(name)              sets the user tag; nil clears it
#pragma once

#include <chrono>
#include <cstdint>
#include <isoprof/isoprof.hpp>
#include <lua.hpp>
#include <memory>
#include <optional>
#include <string>

#include "heap.h"

// Used by one thread at a time.
class Script {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Script(std::string path);

  // Returns when the next turn is due, or nothing if the script has ended.
  std::optional<Clock::time_point> RunTurn();
  // Empty unless it has failed.
  const std::string& error() const { return error_; }

 private:
  static Script& Of(lua_State* thread) {
    return **static_cast<Script**>(lua_getextraspace(thread));
  }
  // Lua leaves these by longjmp, so no object with a destructor may be alive when it can.
  static int Wait(lua_State* thread);
  static int Span(lua_State* thread);
  static int Tag(lua_State* thread);

  int Load();
  int Resume();
  void CollectIfDue();

  const std::string path_;
  isoprof::OwnedIsolate isolate_;
  Heap heap_;
  std::unique_ptr<lua_State, decltype(&lua_close)> state_{nullptr, lua_close};
  lua_State* main_ = nullptr;  // the coroutine that runs the file
  int turns_ = 0;
  int collect_at_kb_ = 0;
  uint64_t wait_id_ = 0;
  Clock::time_point due_;
  std::string error_;
};
