#include "profile/diff/span_changes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "profile/bounds.h"

namespace isoprof {
namespace {

// A span runs many functions, and so is assumed to be as noisy as a program of this many.
constexpr double kSpreadOfSpan = 6;

using SpanRows = std::vector<const SpanRow*>;  // one of each run that has it

struct SpanSide {
  SpanFigures figures;
  std::vector<double> means_ns;
  // For the noise model, the mean is a sampled time whose variance is itself times this step.
  double step_ns = 0;
};

SpanSide SideOf(const SpanRows& rows) {
  SpanSide side;
  for (const SpanRow* row : rows) {
    const auto add = [&](double& mean, auto value) {
      mean += static_cast<double>(value) / static_cast<double>(rows.size());
    };
    const auto count = static_cast<double>(row->count);
    const double mean_ns = side.means_ns.emplace_back(static_cast<double>(row->total_ns) / count);
    add(side.figures.count, count);
    add(side.figures.mean_ns, mean_ns);
    add(side.figures.total_ns, row->total_ns);
    add(side.figures.p50_ns, row->p50_ns);
    add(side.figures.p99_ns, row->p99_ns);
    add(side.step_ns, row->variance / count / std::max(mean_ns, 1.0));
  }
  return side;
}

// A few spans say little of their own variance, and one preemption may add this much to any.
constexpr double kPreemptionNs = 4e6;

Judgement JudgeSpans(const SpanSide& before, const SpanSide& after, NoiseOptions options,
                     double false_alarm) {
  options.in_turns = options.in_turns && before.means_ns.size() == after.means_ns.size();
  const RunTimes means{before.means_ns, after.means_ns};
  // Beside a whole that is far larger, a row has all of its sampling noise.
  RunTimes whole = means;
  for (double& time_ns : whole.before) time_ns = kMaxProfileValue;
  const Noise noise(options, whole, std::max(before.step_ns, 1e-3), std::max(after.step_ns, 1e-3),
                    kSpreadOfSpan);
  Judgement judgement = noise.JudgeAlone(means, false_alarm);
  const double spans = std::min(before.figures.count * static_cast<double>(means.before.size()),
                                after.figures.count * static_cast<double>(means.after.size()));
  judgement.margin = std::max(judgement.margin, kPreemptionNs / spans);
  if (std::abs(judgement.excess) <= judgement.margin) judgement.verdict = Verdict::kNoise;
  return judgement;
}

}  // namespace

std::vector<SpanChange> CompareSpans(std::span<const MeasuredRun> before,
                                     std::span<const MeasuredRun> after,
                                     const NoiseOptions& options) {
  std::map<std::pair<std::string_view, bool>, std::array<SpanRows, 2>> groups;
  bool has_all = true;
  for (const size_t side : {0, 1}) {
    for (const MeasuredRun& run : side == 0 ? before : after) {
      has_all &= run.has_all_spans;
      for (const SpanRow& row : run.spans) groups[{row.name, row.is_async}][side].push_back(&row);
    }
  }
  std::vector<SpanChange> changes;
  for (const auto& [key, rows] : groups) {
    const bool is_on_both_sides = !rows[0].empty() && !rows[1].empty();
    // It may only be among the names that a run has left out.
    if (!is_on_both_sides && !has_all) continue;
    const SpanSide was = SideOf(rows[0]);
    const SpanSide is = SideOf(rows[1]);
    changes.push_back({std::string(key.first), key.second, was.figures, is.figures});
    if (!is_on_both_sides) continue;
    const double false_alarm = options.false_alarm / static_cast<double>(groups.size());
    changes.back().judgement = JudgeSpans(was, is, options, false_alarm);
  }
  std::ranges::stable_sort(changes, {}, [](const SpanChange& change) {
    return std::pair(change.judgement.verdict,
                     -std::abs(change.after.total_ns - change.before.total_ns));
  });
  return changes;
}

}  // namespace isoprof
