#include "runtimes/region/tick_clock.h"

#include <algorithm>

#include "base/units.h"
#include "compat/ticks.h"

namespace isoprof {

void TickClock::Calibrate() {
  // The thread may be preempted between two reads, so the tightest of a few tries counts.
  const auto now = [] {
    Moment best{};
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; ++attempt) {
      const uint64_t before = ReadCycleCounter();
      const int64_t time_ns = MonotonicNow();
      const uint64_t width = ReadCycleCounter() - before;
      if (width < tightest) best = {before + (tightest = width) / 2, time_ns, 0};
    }
    return best;
  };
  if (moments_.empty()) {
    Add(now());
    while (MonotonicNow() - moments_.back().time_ns < 200 * kMicrosecond) {
    }
  } else if (MonotonicNow() - moments_.back().time_ns < kMillisecond) {
    return;
  }
  Add(now());
}

void TickClock::Add(Moment moment) {
  if (!moments_.empty()) {
    Moment& last = moments_.back();
    if (moment.ticks <= last.ticks) return;
    moment.slope = last.slope = static_cast<double>(moment.time_ns - last.time_ns) /
                                static_cast<double>(moment.ticks - last.ticks);
  }
  moments_.push_back(moment);
  constexpr size_t kMaxMoments = 2048;
  if (moments_.size() < kMaxMoments) return;
  // Old moments serve only the beginnings of long spans, so they are thinned out.
  const std::vector<Moment> all = std::move(moments_);
  moments_.clear();
  last_used_ = 0;
  for (size_t i = 0; i < all.size(); i += i < all.size() / 2 ? 2 : 1) Add(all[i]);
}

int64_t TickClock::ToTime(uint64_t ticks) const {
  const bool same_line =
      moments_[last_used_].ticks <= ticks &&
      (last_used_ + 1 == moments_.size() || ticks < moments_[last_used_ + 1].ticks);
  if (!same_line) {
    const auto next =
        std::partition_point(moments_.begin() + 1, moments_.end(),
                             [&](const Moment& moment) { return moment.ticks <= ticks; });
    last_used_ = next - moments_.begin() - 1;
  }
  const Moment& from = moments_[last_used_];
  const double elapsed = static_cast<double>(static_cast<int64_t>(ticks - from.ticks)) * from.slope;
  return from.time_ns + static_cast<int64_t>(std::clamp(elapsed, -1e18, 1e18));
}

}  // namespace isoprof
