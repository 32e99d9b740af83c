#include "profile/span_cover.h"

#include <algorithm>
#include <map>
#include <utility>

namespace isoprof {

Strands::Strands(const ProfileTables& tables) : isolates_(tables.isolates.size()) {
  std::map<std::pair<uint32_t, uint32_t>, Strand> first;
  for (const Thread& thread : tables.threads)
    of_thread_.push_back(first.try_emplace({thread.pid, thread.tid}, thread.id).first->second);
}

void SpanCover::Add(const Span& span) {
  std::vector<Interval>& intervals = intervals_[strands_->Of(span)];
  if (intervals.empty() || intervals.back().end_ns < span.begin_ns) {
    intervals.push_back({span.begin_ns, span.end_ns});
  } else {
    intervals.back().end_ns = std::max(intervals.back().end_ns, span.end_ns);
  }
}

std::span<const SpanCover::Interval> SpanCover::From(Strand strand, int64_t time_ns) const {
  const auto found = intervals_.find(strand);
  if (found == intervals_.end()) return {};
  const std::vector<Interval>& all = found->second;
  return {std::ranges::lower_bound(all, time_ns, {}, &Interval::end_ns), all.end()};
}

bool SpanCover::Holds(const Event& event) const {
  return std::ranges::any_of(strands_->Both(event), [&](Strand strand) {
    const std::span<const Interval> later = From(strand, event.time_ns + event.duration_ns);
    return !later.empty() && later.front().begin_ns <= event.time_ns;
  });
}

void SpanCover::VisitInside(const Sample& sample, bool is_tick,
                            const std::function<void(const Sample&)>& visit) const {
  const int64_t begin_ns = is_tick ? sample.time_ns : sample.time_ns - sample.weight;
  const int64_t end_ns = is_tick ? sample.time_ns + 1 : sample.time_ns;
  std::vector<Interval> pieces;
  for (const Strand strand : strands_->Both(sample)) {
    for (const Interval& interval : From(strand, begin_ns + 1)) {
      if (interval.begin_ns >= end_ns) break;
      if (interval.begin_ns == interval.end_ns) continue;
      if (is_tick) return visit(sample);
      pieces.push_back({std::max(interval.begin_ns, begin_ns), std::min(interval.end_ns, end_ns)});
    }
  }
  std::ranges::sort(pieces, {}, &Interval::begin_ns);
  Sample piece = sample;
  piece.time_ns = begin_ns;
  for (const Interval& inside : pieces) {
    if (inside.end_ns <= piece.time_ns) continue;
    piece.weight = inside.end_ns - std::max(inside.begin_ns, piece.time_ns);
    piece.time_ns = inside.end_ns;
    visit(piece);
  }
}

}  // namespace isoprof
