#include "profile/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

namespace isoprof {
namespace {

std::string SizeText(int64_t bytes) { return Measure{.unit = Unit::kBytes}.Format(bytes); }
std::string SignedSize(int64_t bytes) { return (bytes > 0 ? "+" : "") + SizeText(bytes); }

Result<LiveBytes> CountLiveBytes(const Profile& profile) {
  std::vector<std::pair<int64_t, int64_t>> changes;  // by time
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    changes.emplace_back(sample.time_ns, sample.weight);
    if (sample.freed_ns != 0) changes.emplace_back(sample.freed_ns, -sample.weight);
  }}));
  std::ranges::sort(changes);
  LiveBytes live{.peak_ns = profile.origin_ns()};
  for (const auto& [time_ns, change] : changes) {
    live.at_end += change;
    if (live.at_end > live.at_peak) live = {live.at_end, live.at_end, time_ns + 1};
  }
  return live;
}

}  // namespace

void ResidentChange::Add(uint32_t pid, const Event& event) {
  // No sum of a million of these overflows.
  constexpr double kMostBytes = 0x1p43;
  if (event.kind != EventKind::kCounter || event.text != kResidentCounter ||
      !(event.value >= 0 && event.value < kMostBytes) || live_.size() > 1'000'000)
    return;
  const auto bytes = static_cast<int64_t>(event.value);
  if (bytes == 0) {
    if (const auto ended = live_.extract(pid)) sum_ -= ended.mapped().change;
    return;
  }
  Process& process = live_.try_emplace(pid, Process{bytes, 0, event.time_ns}).first->second;
  most_live_ = std::max<int64_t>(most_live_, std::ssize(live_));
  if (event.time_ns < process.time_ns) return;
  sum_ += bytes - process.first_bytes - process.change;
  process = {process.first_bytes, bytes - process.first_bytes, event.time_ns};
  peak_ = std::max(peak_, last_seen_ = sum_);
}

std::string ResidentChange::Describe() const {
  return fmt::format(
      "{} at its peak, and {} when last seen{}", SignedSize(at_peak()), SignedSize(at_end()),
      most_live_ > 1 ? fmt::format(", in up to {} processes at once", most_live_) : "");
}

std::string ResidentChange::Disagreement(int64_t touched, int64_t period) const {
  // The kernel's count lags, and each process may be off by a sample or two.
  const int64_t slack = (4 << 20) + 4 * std::min<int64_t>(period, 1 << 30) * most_live_;
  const int64_t grown = at_peak();
  if (!is_known() || std::abs(touched - grown) <= std::max(std::max(touched, grown) / 5, slack))
    return {};
  if (touched > grown) {
    return fmt::format(
        "First touches and growth disagree: {} were touched, and resident memory rose by at most "
        "{}. The rest was given back meanwhile, moved by the kernel, or copied after a fork. A "
        "heavy row may therefore "
        "be churn, and not what grows.",
        SizeText(touched), SizeText(grown));
  }
  return fmt::format(
      "First touches and growth disagree: resident memory rose by {}, and only {} were seen "
      "touched. The rest came in another way, as from swap or when the kernel merged huge pages.",
      SizeText(grown), SizeText(touched));
}

Result<MemoryFacts> SummarizeMemory(const Profile& profile) {
  const Measure& measure = profile.info().measure;
  MemoryFacts facts;
  if (measure.event == kAllocationsEvent) {
    ISOPROF_ASSIGN(facts.live, CountLiveBytes(profile));
  }
  Filter within_processes = profile.filter();
  within_processes.processes.clear();
  if (measure.event != kFaultsEvent || within_processes.HasNames()) return facts;
  ISOPROF_TRY(profile.Walk({.event = [&](const Event& event) {
    facts.resident.Add(profile.tables().threads[event.thread].pid, event);
  }}));
  facts.disagreement = facts.resident.Disagreement(
      profile.totals().weight + profile.totals().lost_weight, measure.period);
  return facts;
}

}  // namespace isoprof
