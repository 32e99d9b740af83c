#include "profile/spans/slowest.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "profile/function_times.h"
#include "profile/packed_event.h"
#include "profile/span_cover.h"

namespace isoprof {
namespace {

constexpr size_t kMostUnusualCalls = 3;
// A call is unusual if its share of the span is this many times its share of a usual one. That
// leaves out the callers that all such spans have, whose time grows with the span.
constexpr double kUnusualShares = 2;
// It must also explain this much of the time by which the span is slow, and have two samples.
constexpr double kLeastShareOfExcess = 0.1;
constexpr double kLeastPeriods = 1.5;

bool IsUsual(const Span& span, int64_t p50_ns) { return span.duration_ns() <= p50_ns + p50_ns / 2; }

// The samples inside a set of spans.
struct Inside {
  SpanCover cover;
  uint64_t spans = 0;
  StackTimes stacks;
  int64_t sampled_ns = 0;
  int64_t cpu_ns = 0;
  int64_t helpers_ns = 0;
  int64_t helpers_cpu_ns = 0;

  void Add(const Span& span) {
    cover.Add(span);
    ++spans;
  }

  void Count(const Sample& sample, bool is_tick) {
    cover.VisitInside(sample, is_tick, [this](const Sample& piece) {
      stacks[piece.stack] += piece.weight;
      sampled_ns += piece.weight;
      const int64_t running_ns = piece.state == ThreadState::kRunning ? piece.weight : 0;
      cpu_ns += running_ns;
      if (piece.role != Role::kHelper) return;
      helpers_ns += piece.weight;
      helpers_cpu_ns += running_ns;
    });
  }
};

struct UsualSpans {
  Inside inside;
  std::map<FunctionId, Cost> functions;
};

std::vector<UnusualCall> UnusualCalls(const Profile& profile, const SlowSpan& slow,
                                      const Inside& inside, const UsualSpans& usual) {
  struct Candidate {
    UnusualCall call;
    double own_excess_ns = 0;
    bool has_unusual_share = false;
  };
  const auto real = [](auto number) { return static_cast<double>(number); };
  const double least_ns =
      std::max(kLeastShareOfExcess * real(slow.span.duration_ns() - slow.p50_ns),
               kLeastPeriods * real(PeriodOf(profile.info())));
  const double spans = real(usual.inside.spans);
  const double growth =
      real(inside.sampled_ns) / std::max(real(usual.inside.sampled_ns) / spans, 1.0);
  std::vector<Candidate> candidates;
  for (const auto& [function, cost] : FunctionTimes(profile.tables(), inside.stacks)) {
    const auto found = usual.functions.find(function);
    const Cost other = found == usual.functions.end() ? Cost() : found->second;
    const double usual_ns = real(other.total) / spans;
    if (real(cost.total) - usual_ns < least_ns) continue;
    candidates.push_back(
        {{NameOfFunction(profile.tables(), function), cost.total, static_cast<int64_t>(usual_ns)},
         real(cost.self) - real(other.self) / spans,
         usual.inside.sampled_ns > 0 && real(cost.total) > kUnusualShares * growth * usual_ns});
  }
  // Of two with the same excess, the caller has less of it as its own.
  std::ranges::stable_sort(candidates, {}, [](const Candidate& each) {
    return std::pair(each.call.usual_ns - each.call.total_ns, each.own_excess_ns);
  });
  // The function that itself gained most is always named, as when a span only did more of the same.
  const auto heaviest = std::ranges::max_element(candidates, {}, &Candidate::own_excess_ns);
  std::vector<UnusualCall> calls;
  for (auto each = candidates.begin(); each != candidates.end(); ++each) {
    if ((each->has_unusual_share && calls.size() < kMostUnusualCalls) ||
        (each == heaviest && each->own_excess_ns > 0)) {
      calls.push_back(each->call);
    }
  }
  return calls;
}

std::vector<Span> Longest(const Profile& profile, const SpanList& list, size_t count) {
  const std::set<std::string_view> named(profile.span_names().begin(), profile.span_names().end());
  std::vector<Span> spans;
  std::ranges::copy_if(list.spans, std::back_inserter(spans), [&](const Span& span) {
    return named.empty() || named.contains(list.names[span.name]);
  });
  const auto last = spans.begin() + static_cast<ptrdiff_t>(std::min(count, spans.size()));
  std::ranges::partial_sort(spans, last, {}, [](const Span& span) {
    return std::tuple(-span.duration_ns(), span.begin_ns, span.ordinal);
  });
  return {spans.begin(), last};
}

Status AddEvents(const Profile& profile, std::vector<SlowSpan>& rows) {
  std::map<uint32_t, SlowSpan*> by_ordinal;
  for (SlowSpan& row : rows) by_ordinal[row.span.ordinal] = &row;
  uint32_t ordinal = 0;
  return profile.WalkSpans([&](const Event& event) {
    const auto row = by_ordinal.find(ordinal++);
    if (row != by_ordinal.end()) PackEvent(row->second->packed, event);
  });
}

}  // namespace

Result<std::vector<SlowSpan>> FindSlowest(const Profile& profile, size_t count) {
  ISOPROF_ASSIGN(const SpanList list, ListSpans(profile));
  const std::vector<std::vector<int64_t>> durations = SortedDurations(list);
  const Inside nothing{SpanCover(std::make_shared<const Strands>(profile.tables()))};
  std::vector<SlowSpan> rows;
  std::vector<Inside> insides;
  std::map<uint32_t, UsualSpans> usual;  // by group
  for (const Span& span : Longest(profile, list, count)) {
    const std::vector<int64_t>& peers = durations[span.group()];
    const int64_t p50_ns = Percentile(peers, 50);
    rows.push_back({.name = list.names[span.name],
                    .span = span,
                    .peers = peers.size(),
                    .p50_ns = p50_ns,
                    .is_usual = IsUsual(span, p50_ns)});
    insides.emplace_back(nothing).Add(span);
    if (!rows.back().is_usual) usual.try_emplace(span.group(), UsualSpans{nothing});
  }
  for (const Span& span : list.spans) {
    const auto group = usual.find(span.group());
    if (group != usual.end() && IsUsual(span, Percentile(durations[span.group()], 50)))
      group->second.inside.Add(span);
  }

  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    const bool is_tick = IsTick(profile.info(), sample);
    for (size_t at = 0; at < rows.size(); ++at) {
      const Span& span = rows[at].span;
      if (span.begin_ns <= sample.time_ns && sample.time_ns - sample.weight < span.end_ns)
        insides[at].Count(sample, is_tick);
    }
    for (auto& [group, spans] : usual) spans.inside.Count(sample, is_tick);
  }}));
  for (auto& [group, spans] : usual)
    spans.functions = FunctionTimes(profile.tables(), spans.inside.stacks);
  for (size_t at = 0; at < rows.size(); ++at) {
    SlowSpan& row = rows[at];
    row.cpu_ns = insides[at].cpu_ns;
    // Any other span has the samples of one thread, whatever its role.
    const bool has_helpers = row.span.is_async && row.span.isolate != 0;
    row.helpers_cpu_ns = has_helpers ? insides[at].helpers_cpu_ns : 0;
    row.seen_ns = insides[at].sampled_ns - (has_helpers ? insides[at].helpers_ns : 0);
    if (!row.is_usual)
      row.unusual = UnusualCalls(profile, row, insides[at], usual.at(row.span.group()));
  }
  ISOPROF_TRY(AddEvents(profile, rows));
  return rows;
}

}  // namespace isoprof
