#include "in_target/interrupter/roster.h"

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace isoprof {
namespace {

// In a process with no more threads than this, every clock is read at every tick.
constexpr size_t kFewThreads = 128;
// The watched threads share this many reads that find nothing. So while few are watched, one that
// works now and then stays among them.
constexpr uint64_t kIdleReads = 4096;
constexpr uint64_t kLeastStillTicks = 2;

// Each pause is for one thread that is aside, so that the work takes a fixed share of a core. The
// kernel adds up all threads for the clock of the process.
constexpr int64_t kPauseOfProcessClock = 5 * kMicrosecond;
constexpr int64_t kPauseOfLook = 10 * kMicrosecond;
// A thread may also exit, or wake too briefly to show.
constexpr int64_t kPauseOfIdleLook = 250 * kMicrosecond;
// Threads that run while the clocks are read explain less than this.
constexpr int64_t kLeastUnexplained = 250 * kMicrosecond;

// A few jobs a second on threads that had long slept mark a pool. Its jobs may be over before a
// look finds them, so all its threads are watched, whatever that costs.
constexpr int64_t kLeastJob = 250 * kMicrosecond;
constexpr uint64_t kLongStillTicks = 64;
constexpr int kJobsOfPool = 4;
constexpr int64_t kJobWindow = kSecond;

}  // namespace

Roster::Thread* Roster::Add(uint32_t tid) {
  if (aside_.contains(tid)) return nullptr;
  const auto [entry, added] = watched_.try_emplace(tid);
  return added ? &entry->second : nullptr;
}

void Roster::Tick(int64_t now_ns, bool visits_all, Visitor& visitor) {
  if (jobs_ >= kJobsOfPool) pool_until_ns_ = now_ns + 2 * kJobWindow;
  if (jobs_ >= kJobsOfPool || now_ns - jobs_since_ns_ > kJobWindow) {
    jobs_ = 0;
    jobs_since_ns_ = now_ns;
  }
  const bool may_set_aside =
      !visits_all && now_ns >= pool_until_ns_ && watched_.size() + aside_.size() > kFewThreads;
  if (!may_set_aside) watched_.merge(aside_);
  if (aside_.empty()) explained_ns_ = 0;
  VisitWatched(may_set_aside, visitor);
  if (aside_.empty() || !MustLookAside(now_ns, visitor)) return;
  LookAside(visitor);
  unexplained_ns_ = 0;
  aside_read_ns_ = now_ns;
}

void Roster::VisitWatched(bool may_set_aside, Visitor& visitor) {
  const uint64_t patience =
      std::max<uint64_t>(kIdleReads / (watched_.size() + 1), kLeastStillTicks);
  for (auto next = watched_.begin(); next != watched_.end();) {
    const auto entry = next++;
    auto& [tid, thread] = *entry;
    const std::optional<int64_t> cpu_ns = visitor.CpuTimeOf(tid);
    if (!cpu_ns) {
      visitor.OnExit(tid, thread);
      watched_.erase(entry);
      continue;
    }
    visitor.Visit(tid, thread, *cpu_ns, false);
    const int64_t used_ns = *cpu_ns - std::exchange(thread.cpu_ns, *cpu_ns);
    explained_ns_ += used_ns;
    jobs_ += used_ns >= kLeastJob && thread.still_ticks >= kLongStillTicks;
    thread.still_ticks = used_ns == 0 ? thread.still_ticks + 1 : 0;
    if (may_set_aside && thread.still_ticks >= patience) aside_.insert(watched_.extract(entry));
  }
}

bool Roster::MustLookAside(int64_t now_ns, Visitor& visitor) {
  const auto count = static_cast<int64_t>(aside_.size());
  if (now_ns - process_read_ns_ < count * kPauseOfProcessClock) return false;
  process_read_ns_ = now_ns;
  const int64_t before_ns = std::exchange(process_ns_, visitor.CpuTimeOfProcess());
  unexplained_ns_ += process_ns_ - before_ns - std::exchange(explained_ns_, 0);
  unexplained_ns_ = std::max<int64_t>(unexplained_ns_, 0);
  return now_ns - aside_read_ns_ >=
         count * (unexplained_ns_ >= kLeastUnexplained ? kPauseOfLook : kPauseOfIdleLook);
}

void Roster::LookAside(Visitor& visitor) {
  for (auto next = aside_.begin(); next != aside_.end();) {
    const auto entry = next++;
    auto& [tid, thread] = *entry;
    const std::optional<int64_t> cpu_ns = visitor.CpuTimeOf(tid);
    if (!cpu_ns) {
      visitor.OnExit(tid, thread);
      aside_.erase(entry);
    } else if (*cpu_ns != thread.cpu_ns) {
      visitor.Visit(tid, thread, *cpu_ns, true);
      jobs_ += *cpu_ns - std::exchange(thread.cpu_ns, *cpu_ns) >= kLeastJob;
      thread.still_ticks = 0;
      watched_.insert(aside_.extract(entry));
    }
  }
}

}  // namespace isoprof
