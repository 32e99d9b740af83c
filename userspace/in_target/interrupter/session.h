// One stretch of sampling by signal: the handler is armed for as long as this lives. It decides at
// each tick whom to signal, and tells the recorders of threads and code. The interrupter's alone.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "compat/this_process.h"
#include "in_target/interrupter/handler.h"
#include "in_target/region/own_region.h"

namespace isoprof {

// What the recorders ask for, together.
struct Demand {
  int64_t period_ns = INT64_MAX / 4;
  uint64_t cursor = UINT64_MAX;
  uint64_t ring_size = 0;
  bool wall = false;
  bool all_threads = false;
};

// Held while the interrupter is inside the loader, whose lock a forked child would inherit held.
std::mutex& LoaderMutex();

class Session {
 public:
  Session(const OwnRegion& region, int signal, const Demand& demand);
  Session(const Session&) = delete;
  ~Session();

  // Returns false if there was no thread to sample.
  bool Tick(const Demand& demand);

 private:
  struct Thread {
    Summons* summons = nullptr;
    int64_t cpu_ns = 0;         // at the last visit
    int64_t unanswered_ns = 0;  // CPU time since a signal that is still pending
    uint64_t signals = 0;
    std::string name;
  };

  void FindThreads(const Demand& demand);
  void AddThread(uint32_t tid, bool is_new);
  bool MayBeSampled(uint32_t tid, const Demand& demand) const;
  void Visit(uint32_t tid, Thread& thread, int64_t cpu_ns, int64_t elapsed_ns,
             const Demand& demand);
  void Summon(uint32_t tid, Thread& thread);
  // False if the program has set a handler of its own.
  bool KeepHandler();
  void FaultInRing();
  void SendMappings();
  void Note(const std::string& text);
  template <typename Fixed>
  bool Send(uint32_t kind, const Fixed& fixed, std::string_view text);

  const OwnRegion& region_;
  const int signal_;
  const uint32_t own_tid_ = CurrentTid();
  std::map<uint32_t, Thread> threads_;
  size_t listed_count_ = 0;  // 0: list again
  bool has_listed_ = false;
  const int64_t started_ns_ = MonotonicNow();
  int64_t last_tick_ns_ = started_ns_;
  int64_t handler_seen_ns_ = started_ns_;
  uint64_t faulted_in_ = 0;  // a position in the ring
  uint64_t code_version_ = UINT64_MAX;
  std::set<std::tuple<uint64_t, uint64_t, uint64_t, std::string>> sent_mappings_;
  std::set<std::string> notes_;
};

}  // namespace isoprof
