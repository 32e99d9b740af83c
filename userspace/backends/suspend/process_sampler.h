// Follows the threads of one process, and samples those that are due. It belongs to the
// interrupter's thread.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "backends/suspend/copy_thread.h"
#include "backends/suspend/cpu_account.h"
#include "backends/suspend/inbox.h"
#include "backends/suspend/thread_clock.h"
#include "compat/windows/context.h"
#include "model/backend_options.h"

namespace isoprof {

// What the samplers of all processes share.
struct Workshop {
  const BackendOptions options;
  Inbox& inbox;
  const ThreadClock clock{};
  const std::unique_ptr<ThreadCopy> copy = std::make_unique<ThreadCopy>();
};

class ProcessSampler {
 public:
  // All the CPU time of a process that `is_new` was used during this recording.
  ProcessSampler(Workshop& workshop, uint32_t pid, UniqueHandle process, bool is_new);

  void SetRegion(std::shared_ptr<isoprof_region> region) { region_ = std::move(region); }
  void SetRecipe(const isoprof_recipe& recipe) { recipe_ = recipe; }
  // Returns whether any thread may be sampled.
  bool Tick(int64_t period_ns);
  bool has_ended() const { return has_ended_; }

 private:
  struct Thread {
    UniqueHandle handle;  // not valid if it cannot be suspended, or is the interrupter
    uint64_t information_block = 0;
    StackRange stack;
    std::unique_ptr<CpuAccount> account;
    uint64_t clock = 0;
    int64_t clock_read_ns = 0;
    int64_t last_tick_ns = 0;
    uint64_t samples = 0;
    std::string name;
  };

  void ListThreads();
  void FindRegisteredThreads();
  void AddThread(uint32_t tid);
  void ReadName(uint32_t tid, Thread& thread);
  int64_t CpuTimeUsed(Thread& thread, int64_t now_ns);
  bool Visit(uint32_t tid, Thread& thread, int64_t period_ns);
  const CodeAround& CodeAt(uint64_t pc);
  void Send(Thread& thread, int64_t weight_ns, ThreadState state);

  Workshop& workshop_;
  const uint32_t pid_;
  const UniqueHandle process_;
  std::shared_ptr<isoprof_region> region_;
  isoprof_recipe recipe_{};
  std::map<uint32_t, Thread> threads_;
  std::unordered_map<uint64_t, CodeAround> code_;
  int64_t next_listing_ns_ = 0;
  int64_t code_expiry_ns_ = 0;
  bool threads_are_new_;
  bool is_32_bit_ = false;
  bool has_ended_ = false;
};

}  // namespace isoprof
