#include "profile/wakes.h"

#include <algorithm>
#include <utility>

namespace isoprof {
namespace {

std::pair<uint32_t, int64_t> PlaceOfWake(const Wake& wake) {
  return {wake.woken_tid, wake.since_ns};
}

}  // namespace

Result<Wakes> Wakes::Read(const Profile& profile) {
  Wakes all(profile.tables());
  if (profile.info().mode != Mode::kWall) return all;
  std::vector<Sample> on_monitors;
  const auto add_sample = [&](const Sample& sample) {
    if (sample.state == ThreadState::kBlocked && profile.String(sample.vm_tag) == kMonitorTag)
      on_monitors.push_back(sample);
  };
  const auto add_wake = [&](const Wake& wake) {
    (wake.kind == WakeKind::kHolder ? all.holders_ : all.wakes_).push_back(wake);
  };
  ISOPROF_TRY(profile.Walk({.sample = add_sample, .wake = add_wake}));
  std::ranges::sort(all.wakes_, {}, PlaceOfWake);
  std::ranges::sort(all.holders_, {}, PlaceOfWake);
  std::ranges::sort(on_monitors, {},
                    [](const Sample& s) { return std::pair(s.thread, s.time_ns); });
  all.FollowRetries(on_monitors);
  return all;
}

// A wait that a timer ended, and that went straight on, belongs to the waker of its last part.
void Wakes::FollowRetries(const std::vector<Sample>& waits) {
  for (size_t next = waits.size(); next-- > 1;) {
    const Sample& wait = waits[next - 1];
    const Wake* timer = Find(wakes_, wait);
    const Wake* last = Find(wakes_, waits[next]);
    const bool goes_on =
        wait.thread == waits[next].thread && waits[next].sleeps == wait.sleeps % 255 + 1;
    if (!goes_on || !timer || timer->kind != WakeKind::kByInterrupt || !last) continue;
    Wake& own = wakes_[timer - wakes_.data()];
    own = {own.time_ns,  own.since_ns,  own.woken_tid, own.sleeps, last->kind,
           last->thread, last->isolate, last->role,    last->stack};
  }
}

const Wake* Wakes::Find(const std::vector<Wake>& wakes, const Sample& sample) const {
  const uint32_t tid = tables_->threads[sample.thread].tid;
  const auto later =
      std::ranges::lower_bound(wakes, std::pair(tid, sample.time_ns), {}, PlaceOfWake);
  if (later == wakes.begin() || later[-1].woken_tid != tid) return nullptr;
  const Wake& wake = later[-1];
  return wake.Ends(sample.time_ns, sample.sleeps) ? &wake : nullptr;
}

const Wake* Wakes::Of(const Sample& sample) const {
  if (sample.state != ThreadState::kBlocked) return nullptr;
  const Wake* wake = Find(wakes_, sample);
  if (wake && wake->kind == WakeKind::kByThread) return wake;
  const Wake* holder = Find(holders_, sample);
  return holder ? holder : wake;
}

}  // namespace isoprof
