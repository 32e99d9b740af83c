// Which isolate each thread of a process runs or works for. A thread is read once, in an errand
// that its first capture in an isolate waits for. The draining thread makes every call.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "runtimes/opened_memory.h"
#include "runtimes/v8/frames.h"

namespace isoprof::v8 {

class Isolates {
 public:
  struct Isolate : RunningIsolate {
    uint32_t owner = 0;  // the main thread, or a worker's; 0 for an isolate that an addon has made
    std::string name;    // empty for that, and for the main one
  };
  struct Work {
    const Isolate* isolate = nullptr;
    Role role = Role::kNone;
  };

  // Gives the process its first recipe.
  Isolates(VmHost& host, std::shared_ptr<const Build> build);

  // Empty findings unless they are of one of its recipes.
  Tick TickOf(const Capture& capture) const;
  const Errand* Awaits(const Capture& capture);
  Work WorkOf(const UnwoundCapture& unwound, const Tick& tick) const;
  LifeSign LifeOf(uint32_t tid) const;
  void OnThreadExit(uint32_t tid);

  // Null until the first thread has been read, and if the process's memory cannot be.
  std::shared_ptr<const ByteSource> memory() const { return memory_.source(); }
  bool has_read_one() const { return has_read_one_; }
  // Why no script frame has been read; empty if any has.
  std::string Trouble() const;

 private:
  struct Thread {
    uint64_t isolate = 0;  // the last that it was found in
    int64_t read_ns = 0;
    LifeSign life;
  };
  struct Reading {
    uint32_t tid = 0;
    std::shared_ptr<Pending<ThreadFacts>> facts;
  };

  void SetRecipe(std::optional<int64_t> slot);
  bool HasFullTick(const Capture& capture) const;
  bool NeedsReading(const Capture& capture, const Tick& tick) const;
  void TakeIn(uint32_t tid, ThreadFacts facts);
  uint64_t AddressOf(const Capture& capture, const Tick& tick) const;
  const Isolate* FindInRegisters(const UnwoundCapture& unwound, const Tick& tick) const;

  VmHost& host_;
  const std::shared_ptr<const Build> build_;
  OpenedMemory memory_;
  std::optional<int64_t> slot_;
  uint64_t first_recipe_ = 0;
  uint64_t full_recipe_ = 0;  // it finds the isolate by itself
  std::optional<Reading> reading_;
  std::unordered_map<uint32_t, Thread> threads_;
  std::map<uint64_t, Isolate> isolates_;  // by address
  uint64_t last_key_ = 0;
  bool has_read_one_ = false;
};

}  // namespace isoprof::v8
