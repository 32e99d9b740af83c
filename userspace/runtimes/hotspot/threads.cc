#include "runtimes/hotspot/threads.h"

#include <algorithm>

#include "base/units.h"
#include "runtimes/survey/cached_memory.h"

namespace isoprof::hotspot {

// A thread may have no name yet, or be given another.
void Threads::OnSample(uint32_t tid, int64_t time_ns) {
  constexpr size_t kMostThreads = 50'000;
  if (due_.size() >= kMostThreads) due_.clear();
  Due& due = due_[tid];
  if (time_ns < due.time_ns || next_.size() >= kMostThreads) return;
  due.interval_ns = std::clamp(2 * due.interval_ns, 10 * kMillisecond, 2 * kSecond);
  due.time_ns = std::min(time_ns, INT64_MAX / 2) + due.interval_ns;
  next_.push_back({tid, host_.LocalTidOf(tid)});
}

const Errand* Threads::Tend() {
  if (reading_ && !reading_->is_over()) return reading_.get();
  if (const auto done = std::exchange(reading_, nullptr); done && done->result()) {
    for (const Thread& thread : *done->result()) {
      // The launcher gives the main thread that name once `main` has returned.
      if (!thread.name.empty() && thread.name != "DestroyJavaVM" &&
          host_.HasThread(thread.local_tid))
        (void)host_.ThreadOf(thread.tid, thread.name);
    }
  }
  if (next_.empty()) return nullptr;
  reading_ = host_.files().Post([source = memory_, names = names_,
                                 asked = std::exchange(next_, {})](const TargetFiles::View&) {
    TargetMemory memory = Cached(source);
    memory.Allow(uint64_t{8} << 30);
    std::vector<Thread> threads = asked;
    for (Thread& thread : threads) thread.name = names->Read(memory, thread.local_tid);
    return threads;
  });
  return reading_.get();
}

}  // namespace isoprof::hotspot
