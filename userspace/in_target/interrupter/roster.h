// The threads that the interrupter knows, and which of their CPU clocks it reads at a tick.
//
// A read takes a system call, which is too much for thousands of threads that sleep. So in a large
// process, a thread whose clock stands still is set aside. The clock of the whole process tells
// when one of those has run: it then gains more than the watched threads did, and all are read
// again. While sleepers keep waking to work, as in a large pool, none is set aside.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace isoprof {

struct Summons;

class Roster {
 public:
  struct Thread {
    Summons* summons = nullptr;
    int64_t cpu_ns = 0;         // at the last visit
    int64_t unanswered_ns = 0;  // CPU time since a signal that is still pending
    uint64_t signals = 0;
    uint64_t still_ticks = 0;  // since its clock last moved
    std::string name;
  };

  class Visitor {
   public:
    virtual ~Visitor() = default;
    // Nothing once the thread has exited.
    virtual std::optional<int64_t> CpuTimeOf(uint32_t tid) = 0;
    // Without that of the interrupter.
    virtual int64_t CpuTimeOfProcess() = 0;
    // `thread.cpu_ns` is still the older reading.
    virtual void Visit(uint32_t tid, Thread& thread, int64_t cpu_ns, bool was_aside) = 0;
    virtual void OnExit(uint32_t tid, Thread& thread) = 0;
  };

  // Null if the thread is known already.
  Thread* Add(uint32_t tid);
  // With `visits_all`, as in wall mode, no thread is set aside.
  void Tick(int64_t now_ns, bool visits_all, Visitor& visitor);

  bool has_sleepers() const { return !aside_.empty(); }
  template <typename Work>
  void ForEach(const Work& work) {
    for (auto& [tid, thread] : watched_) work(thread);
    for (auto& [tid, thread] : aside_) work(thread);
  }

 private:
  void VisitWatched(bool may_set_aside, Visitor& visitor);
  bool MustLookAside(int64_t now_ns, Visitor& visitor);
  void LookAside(Visitor& visitor);

  std::map<uint32_t, Thread> watched_;
  std::map<uint32_t, Thread> aside_;
  int64_t process_ns_ = 0;      // the last reading of the process's clock
  int64_t explained_ns_ = 0;    // what the watched threads have used since then
  int64_t unexplained_ns_ = 0;  // since those aside were last read
  int64_t process_read_ns_ = 0;
  int64_t aside_read_ns_ = 0;
  int jobs_ = 0;  // of threads that had long slept
  int64_t jobs_since_ns_ = 0;
  int64_t pool_until_ns_ = 0;
};

}  // namespace isoprof
