#include "runtimes/cpython/gil_holders.h"

#include <utility>

#include "base/units.h"

namespace isoprof::cpython {

void GilHolders::OnSample(const Sample& sample) {
  // An older sample may be of other code, or of a thread that has ended and left its address.
  constexpr int64_t kOldestSample = 50 * kMillisecond;
  constexpr size_t kMostThreads = 100'000;
  const auto [tid, own, awaited] = std::exchange(capture_, {});
  auto& newest = newest_.In(tables_);
  if (awaited == 0) {
    if (newest.size() == kMostThreads) newest.clear();
    if (own != 0 && sample.state == ThreadState::kRunning) newest[own] = sample;
    return;
  }
  const auto holder = newest.find(awaited);
  if (sample.state != ThreadState::kBlocked || awaited == own || holder == newest.end()) return;
  const Sample& held = holder->second;
  if (sample.time_ns - held.time_ns > kOldestSample + 2 * held.weight) return;
  tables_.sink().OnWake({sample.time_ns, sample.time_ns - sample.weight, tid, 0, WakeKind::kHolder,
                         held.thread, held.isolate, held.role, held.stack});
}

}  // namespace isoprof::cpython
