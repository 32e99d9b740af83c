// Runs each Lua script as an isolate, on a pool of two threads:
//
//   sudo isoprof record -o trace.json -- lua_host scripts/*.lua
//   isoprof record --event allocations -- lua_host scripts/*.lua
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <isoprof/isoprof.hpp>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "frames.h"
#include "script.h"

namespace {

// The scripts that await a turn, by when it is due. Any thread may use it.
class Queue {
 public:
  explicit Queue(std::deque<Script>& scripts) : unfinished_(scripts.size()) {
    for (Script& script : scripts) due_.emplace(Script::Clock::now(), &script);
  }

  // Waits for a script that is due. Returns null when all have ended.
  Script* Take() {
    std::unique_lock lock(mutex_);
    while (unfinished_ > 0) {
      if (due_.empty()) {
        changed_.wait(lock);
      } else if (const auto time = due_.begin()->first; time > Script::Clock::now()) {
        changed_.wait_until(lock, time);
      } else {
        return due_.extract(due_.begin()).mapped();
      }
    }
    return nullptr;
  }

  void Return(Script& script, std::optional<Script::Clock::time_point> next_turn) {
    const std::lock_guard lock(mutex_);
    if (next_turn) {
      due_.emplace(*next_turn, &script);
    } else {
      --unfinished_;
    }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Script::Clock::time_point, Script*> due_;
  size_t unfinished_;
};

void Work(Queue& queue, const char* name) {
  const isoprof::ThreadScope registered(name);
  SetFrameRootOfThisThread();
  while (Script* script = queue.Take()) queue.Return(*script, script->RunTurn());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argv[1][0] == '-') {
    std::fputs("usage: lua_host SCRIPT.lua...\n", stderr);
    return 2;
  }
  const isoprof_frame_layout layout = LuaFrameLayout();
  const isoprof_options options{.size = sizeof options, .frame_layout = &layout};
  const isoprof::Library library(&options);
  if (library.status() != ISOPROF_OK) std::fprintf(stderr, "lua_host: %s\n", isoprof_last_error());

  std::deque<Script> scripts;
  for (int i = 1; i < argc; ++i) scripts.emplace_back(argv[i]);
  Queue queue(scripts);
  std::thread pool[] = {std::thread([&] { Work(queue, "pool 1"); }),
                        std::thread([&] { Work(queue, "pool 2"); })};
  for (std::thread& thread : pool) thread.join();

  int code = 0;
  for (const Script& script : scripts) {
    if (script.error().empty()) continue;
    std::fprintf(stderr, "lua_host: %s\n", script.error().c_str());
    code = 1;
  }
  return code;
}
