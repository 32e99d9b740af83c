// Finds a thread's isolate, and checks that it is laid out as its version should be. It runs in
// errands.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtimes/target_memory.h"
#include "runtimes/v8/build.h"
#include "runtimes/v8/life_sign.h"

namespace isoprof::v8 {

// The builtins lie in one block of Node's file. An isolate may also run a copy of it, which is
// nearer to its generated code.
class BuiltinTable {
 public:
  // `entries` are their addresses in the isolate's copy, in the order of Build::builtins. The block
  // in the file lies `distance` further on.
  BuiltinTable(const std::vector<uint64_t>& entries, uint64_t distance);

  // The number of the one at this address.
  std::optional<uint32_t> At(uint64_t address) const;

 private:
  std::vector<std::pair<uint64_t, uint32_t>> by_address_;
  uint64_t distance_;
};

struct ThreadFacts {
  std::optional<int64_t> isolate_slot;  // from the thread pointer; the same for all threads
  uint64_t isolate = 0;                 // 0 if the thread is in none
  std::string worker_name;              // empty unless the thread is a worker's
  // Null while the isolate is being made, or if it fails the check.
  std::shared_ptr<const BuiltinTable> builtins;
  LifeSign life;  // if it has gone, the other facts are those of its capture alone
};

struct SampledThread {
  uint64_t thread_pointer = 0;
  uint64_t isolate = 0;  // the one that it was in at the tick, or 0 to look for it
  bool is_main = false;
  std::string stack;
  uint32_t local_tid = 0;  // 0 for the main thread, which lives as long as its process
};

ThreadFacts ReadThread(TargetMemory& memory, const Build& build, const SampledThread& thread);

// The name in "[worker 1] NAME", or else "worker 1". Empty for any other text.
std::string NameOfWorker(std::string_view title);

// No isolate is smaller, with the heap's state that lies within it.
constexpr uint64_t kIsolateBytes = 0xf800;

}  // namespace isoprof::v8
