#include "profile/spans/span_summary.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/flat_map.h"
#include "profile/bounds.h"
#include "profile/event_rules.h"
#include "profile/span_cover.h"
#include "profile/span_list.h"

namespace isoprof {
namespace {

// A strand's CPU time up to each moment at which one of its spans begins or ends. It keeps no
// sample.
class CpuClock {
 public:
  void AddMoment(int64_t time_ns) { moments_.push_back({time_ns}); }

  void EndMoments() {
    std::ranges::sort(moments_, {}, &Moment::time_ns);
    const auto are_twins = [](const Moment& a, const Moment& b) { return a.time_ns == b.time_ns; };
    moments_.erase(std::unique(moments_.begin(), moments_.end(), are_twins), moments_.end());
  }

  void AddSample(const Sample& sample, bool is_tick) {
    if (!is_tick) {
      ChangeRunners(sample.time_ns - sample.weight, 1);
      ChangeRunners(sample.time_ns, -1);
    } else if (Moment* next = After(sample.time_ns)) {
      next->cpu_ns += sample.weight;
    }
  }

  void EndSamples() {
    for (size_t at = 1; at < moments_.size(); ++at) {
      const Moment& last = moments_[at - 1];
      const auto gap_ns = static_cast<uint64_t>(moments_[at].time_ns - last.time_ns);
      moments_[at].cpu_ns += last.cpu_ns + last.runners * gap_ns;
      moments_[at].runners += last.runners;
    }
  }

  // Both must be among the moments.
  int64_t Between(int64_t begin_ns, int64_t end_ns) {
    return static_cast<int64_t>(After(end_ns - 1)->cpu_ns - After(begin_ns - 1)->cpu_ns);
  }

 private:
  // Until EndSamples, the sums are changes since the moment before. Those may wrap around.
  struct Moment {
    int64_t time_ns = 0;
    uint64_t cpu_ns = 0;
    uint64_t runners = 0;  // how many long samples go on from here
  };

  Moment* After(int64_t time_ns) {
    const auto next = std::ranges::upper_bound(moments_, time_ns, {}, &Moment::time_ns);
    return next == moments_.end() ? nullptr : &*next;
  }

  void ChangeRunners(int64_t time_ns, int64_t change) {
    Moment* next = After(time_ns);
    if (!next) return;
    next->cpu_ns += static_cast<uint64_t>(change * (next->time_ns - time_ns));
    next->runners += static_cast<uint64_t>(change);
  }

  std::vector<Moment> moments_;
};

// By group.
Result<std::vector<int64_t>> CpuTimes(const Profile& profile, const SpanList& list) {
  const Strands strands(profile.tables());
  std::vector<CpuClock> clocks(strands.size());
  for (const Span& span : list.spans) {
    for (const int64_t time_ns : {span.begin_ns, span.end_ns})
      clocks[strands.Of(span)].AddMoment(time_ns);
  }
  for (CpuClock& clock : clocks) clock.EndMoments();
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    if (sample.state != ThreadState::kRunning) return;
    for (const Strand strand : strands.Both(sample))
      clocks[strand].AddSample(sample, IsTick(profile.info(), sample));
  }}));
  for (CpuClock& clock : clocks) clock.EndSamples();

  std::vector<int64_t> times(list.groups());
  FlatMap<const Span*> furthest;  // by group and strand, the span that has ended last so far
  for (const Span& span : list.spans) {
    const Span*& earlier = furthest[uint64_t{span.group()} << 32 | strands.Of(span)];
    const int64_t begin_ns = std::max(span.begin_ns, earlier ? earlier->end_ns : span.begin_ns);
    if (span.end_ns <= begin_ns) continue;
    times[span.group()] += clocks[strands.Of(span)].Between(begin_ns, span.end_ns);
    earlier = &span;
  }
  return times;
}

SpanRow RowOfDurations(const std::vector<int64_t>& sorted) {
  SpanRow row{.count = sorted.size(),
              .p50_ns = Percentile(sorted, 50),
              .p99_ns = Percentile(sorted, 99),
              .max_ns = sorted.back()};
  Allowance allowance;
  for (const int64_t duration_ns : sorted) row.total_ns += allowance.Take(duration_ns);
  const auto count = static_cast<double>(row.count);
  const double mean_ns = static_cast<double>(row.total_ns) / count;
  for (const int64_t duration_ns : sorted)
    row.variance += std::pow(static_cast<double>(duration_ns) - mean_ns, 2) / count;
  return row;
}

}  // namespace

Result<std::vector<SpanRow>> SummarizeSpans(const Profile& profile) {
  std::vector<SpanRow> rows;
  ISOPROF_ASSIGN(const SpanList list, ListSpans(profile));
  if (list.spans.empty()) return rows;
  ISOPROF_ASSIGN(const std::vector<int64_t> cpu_times, CpuTimes(profile, list));
  std::vector<uint64_t> unfinished(list.groups());
  for (const Span& span : list.spans) unfinished[span.group()] += span.unfinished;
  const std::vector<std::vector<int64_t>> durations = SortedDurations(list);
  for (size_t group = 0; group < list.groups(); ++group) {
    if (durations[group].empty()) continue;
    SpanRow& row = rows.emplace_back(RowOfDurations(durations[group]));
    row.name = list.names[group / 2];
    row.is_async = group % 2 != 0;
    row.unfinished = unfinished[group];
    row.cpu_ns = cpu_times[group];
  }
  std::ranges::sort(rows, [](const SpanRow& a, const SpanRow& b) {
    return std::tie(b.total_ns, a.name, a.is_async) < std::tie(a.total_ns, b.name, b.is_async);
  });
  return rows;
}

Result<std::vector<CounterRow>> SummarizeCounters(const Profile& profile) {
  std::map<CounterKey, CounterRow> counters;
  ISOPROF_TRY(profile.Walk({.event = [&](const Event& event) {
    if (event.kind != EventKind::kCounter || !std::isfinite(event.value)) return;
    CounterRow& row = counters[CounterKeyOf(profile.tables(), event)];
    const auto count = static_cast<double>(++row.count);
    row.least = count == 1 ? event.value : std::min(row.least, event.value);
    row.most = count == 1 ? event.value : std::max(row.most, event.value);
    row.mean += event.value / count - row.mean / count;  // a sum could overflow
  }}));
  std::vector<CounterRow> rows;
  for (auto& [key, row] : counters) {
    std::tie(row.name, row.pid, row.isolate) = key;
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace isoprof
