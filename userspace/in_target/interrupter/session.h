// One stretch of sampling by signal: the handler is armed for as long as this lives. It decides at
// each tick whom to signal, and tells the recorders of threads and code. The interrupter's alone.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compat/this_process.h"
#include "in_target/interrupter/code_reporter.h"
#include "in_target/interrupter/handler.h"
#include "in_target/interrupter/roster.h"
#include "in_target/region/own_region.h"

namespace isoprof {

// What the recorders ask for, together.
struct Demand {
  int64_t period_ns = INT64_MAX / 4;
  uint64_t cursor = UINT64_MAX;
  uint64_t ring_size = 0;
  uint64_t allocation_period_bytes = 0;
  bool time = false;
  bool wall = false;
  bool all_threads = false;
};

class Session final : Roster::Visitor {
 public:
  Session(const OwnRegion& region, int signal, const Demand& demand);
  Session(const Session&) = delete;
  ~Session() override;

  // Returns false if there was no thread to sample. If it throws, the next call makes up for it.
  bool Tick(const Demand& demand);

 private:
  using Thread = Roster::Thread;

  std::optional<int64_t> CpuTimeOf(uint32_t tid) override;
  int64_t CpuTimeOfProcess() override;
  void Visit(uint32_t tid, Thread& thread, int64_t cpu_ns, bool was_aside) override;
  void OnExit(uint32_t tid, Thread& thread) override;

  void FindRegisteredThreads(int64_t now_ns);
  void FindAllThreads(int64_t now_ns);
  void AddThread(uint32_t tid, bool is_new);
  bool MayBeSampled(uint32_t tid) const;
  void Consider(uint32_t tid, Thread& thread, int64_t cpu_ns, int64_t used_ns);
  void CountAsLost(int64_t weight);
  void Summon(uint32_t tid, Thread& thread);
  // Returns whether the signal's handler is Go's. It may then have chosen another signal.
  bool MakeWayForGo();
  // False if the program has set a handler of its own.
  bool KeepHandler();
  void FaultInRing();
  void Note(const std::string& text);
  template <typename Fixed>
  bool Send(uint32_t kind, const Fixed& fixed, std::string_view text);

  const OwnRegion& region_;
  int signal_;
  bool has_handler_ = false;
  void (*other_handler_)(int, siginfo_t*, void*) = nullptr;  // known not to be Go's
  const uint32_t own_tid_ = CurrentTid();
  // These three describe the present tick.
  Demand demand_;
  int64_t elapsed_ns_ = 0;
  bool found_ = false;
  Roster roster_;
  std::vector<uint32_t> slot_tids_;  // as last seen
  int64_t unplaced_ns_ = 0;          // less than a sample
  int64_t next_slots_ns_ = 0;
  int64_t next_list_ns_ = 0;
  size_t listed_count_ = 0;  // 0: list again
  bool has_listed_ = false;
  const int64_t started_ns_ = MonotonicNow();
  int64_t last_tick_ns_ = started_ns_;
  int64_t handler_seen_ns_ = started_ns_;
  uint64_t faulted_in_ = 0;  // a position in the ring
  CodeReporter code_;
  std::set<std::string> notes_;
};

}  // namespace isoprof
