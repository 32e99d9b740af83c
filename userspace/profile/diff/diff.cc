#include "profile/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "profile/diff/caveats.h"
#include "profile/diff/merged_runs.h"
#include "profile/diff/pace.h"

namespace isoprof {
namespace {

using Runs = std::span<const MeasuredRun>;

template <typename TimeOf>
RunTimes TimesBy(Runs before, Runs after, TimeOf time_of) {
  RunTimes times;
  for (const MeasuredRun& run : before) times.before.push_back(static_cast<double>(time_of(run)));
  for (const MeasuredRun& run : after) times.after.push_back(static_cast<double>(time_of(run)));
  return times;
}

DiffRow RowOf(const RunTimes& own, const RunTimes& total) {
  return {.before = {std::llround(Mean(own.before)), std::llround(Mean(total.before))},
          .after = {std::llround(Mean(own.after)), std::llround(Mean(total.after))}};
}

// The number of functions with equal shares that would have the entropy of BEFORE's own times.
double Spread(const MergedRuns& merged) {
  std::vector<double> times(merged.functions().size());
  for (const ComparedCall& call : merged.calls()) times[call.function] += call.before_ns;
  const double whole_weight = std::accumulate(times.begin(), times.end(), 0.0);
  double entropy = 0;
  double lumped = 0;
  for (size_t at = 0; at < times.size(); ++at) {
    if (times[at] == 0) continue;
    const double share = times[at] / whole_weight;
    entropy -= share * std::log(share);
    if (merged.functions()[at].lumped) lumped += share;
  }
  // A lump stands for many.
  constexpr double kFunctionsOfLump = 20;
  return std::exp(entropy + lumped * std::log(kFunctionsOfLump));
}

// Moves the rows that have any time into `sorted`, and returns where each went.
std::vector<uint32_t> SortInto(std::vector<DiffRow> rows, std::vector<DiffRow>& sorted) {
  const auto rank = [&](size_t at) {
    const DiffRow& row = rows[at];
    return std::tuple(row.judgement.verdict, -std::abs(row.judgement.excess),
                      -std::max(row.before.self, row.after.self),
                      -std::max(row.before.total, row.after.total), std::string_view(row.label),
                      std::string_view(row.place));
  };
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) { return rank(a) < rank(b); });
  std::vector<uint32_t> positions(rows.size(), kNoDiffRow);
  for (const size_t at : order) {
    if (rows[at].before.total == 0 && rows[at].after.total == 0) continue;
    positions[at] = static_cast<uint32_t>(sorted.size());
    sorted.push_back(std::move(rows[at]));
  }
  return positions;
}

std::vector<std::string> Labels(const std::vector<MatchedFunction>& functions) {
  std::map<std::string_view, std::vector<size_t>> by_place;
  for (size_t at = 0; at < functions.size(); ++at) by_place[functions[at].place].push_back(at);
  std::vector<std::string> labels(functions.size());
  for (const auto& [place, those] : by_place) {
    std::vector<CodeName> names;
    for (const size_t at : those) {
      const MatchedFunction& f = functions[at];
      names.push_back({f.name, {}, f.file, f.line, f.kind, f.signature, f.column});
    }
    const std::vector<std::string> own = LabelNamesakes(names);
    for (size_t i = 0; i < those.size(); ++i)
      labels[those[i]] = own[i].empty() ? functions[those[i]].name : own[i];
  }
  return labels;
}

size_t Typical(const std::vector<double>& times) {
  const auto distance = [mean = Mean(times)](double time) { return std::abs(time - mean); };
  return std::ranges::min_element(times, {}, distance) - times.begin();
}

class Comparer {
 public:
  Comparer(Runs before, Runs after, const NoiseOptions& options)
      : before_(before),
        after_(after),
        merged_(before, after, BackendsDiffer(before, after)),
        whole_(TimesBy(before, after, [](const MeasuredRun& run) { return run.whole_weight; })),
        steps_(TimesBy(before, after, [](const MeasuredRun& run) { return run.step_ns; })),
        noise_(options, whole_, Mean(steps_.before), Mean(steps_.after), Spread(merged_)) {}

  ProfileDiff Compare(bool is_slow_core = false) && {
    diff_.measure = before_[0].info.measure;
    diff_.is_slow_core = is_slow_core;
    diff_.is_noise_measured = noise_.is_measured();
    diff_.cut_file = CutFile(before_, after_);
    diff_.doubt = Doubt(before_, after_);
    diff_.whole = RowOf(whole_, whole_);
    diff_.whole.judgement = Believed(noise_.JudgeWhole());
    const RunTimes elapsed = TimesBy(before_, after_, [](const MeasuredRun& run) {
      return run.info.end_ns - run.info.start_ns;
    });
    diff_.elapsed = RowOf(elapsed, elapsed);
    diff_.elapsed.judgement = Believed(noise_.JudgeAlone(elapsed, kFalseAlarm));

    const Explanation explanation = Explain();
    // With the causes known, all the rest tells of the machine's speed.
    if (!explanation.causes.empty()) steady_ = merged_.TimesOutside(explanation.is_explained);
    AddFunctions(explanation.causes);
    AddGroups();
    Conclude();
    diff_.warnings = Warnings(before_, after_, diff_);
    return std::move(diff_);
  }

 private:
  Judgement Believed(Judgement judgement) const {
    if (!diff_.cut_file.empty() || diff_.is_slow_core) judgement.verdict = Verdict::kNoise;
    return judgement;
  }

  Judgement Judge(const RunTimes& times, FrameKind kind) const {
    return Believed(
        noise_.JudgeRow(times, steady_ ? &*steady_ : nullptr, kind == FrameKind::kKernel));
  }

  // A real change is part of the rest that the others are held against, and makes them seem to
  // have gone the other way. So those are judged again, against the run without the clearest one.
  void JudgeTotals() {
    const auto judge = [&](uint32_t at) {
      return Judge(merged_.TotalTimes(at), merged_.functions()[at].kind);
    };
    for (uint32_t at = 0; at < merged_.functions().size(); ++at) totals_.push_back(judge(at));
    const auto clearest = std::ranges::max_element(totals_, {}, [](const Judgement& total) {
      return total.verdict == Verdict::kNoise ? 0 : std::abs(total.excess) / total.margin;
    });
    if (clearest->verdict == Verdict::kNoise) return;
    steady_ = merged_.TimesOutside(
        CallSums(merged_.calls(), totals_.size())
            .Under(clearest - totals_.begin(), CallSums::Scope(merged_.calls().size(), true)));
    for (uint32_t at = 0; at < totals_.size(); ++at) {
      const Verdict verdict = totals_[at].verdict;
      if (verdict != Verdict::kNoise && verdict != clearest->verdict) totals_[at] = judge(at);
    }
  }

  Explanation Explain() {
    JudgeTotals();
    const auto [least, most] = noise_.IntervalOfWhole();
    const double widest = std::sqrt((1 + most) / (1 + least));
    return FindCauses(merged_.calls(), merged_.functions(), totals_, diff_.whole.judgement.verdict,
                      {1 / widest, widest});
  }

  void AddFunctions(const std::vector<Cause>& causes) {
    std::vector<std::string> labels = Labels(merged_.functions());
    std::vector<DiffRow> rows;
    for (uint32_t at = 0; at < labels.size(); ++at) {
      const MatchedFunction& function = merged_.functions()[at];
      const RunTimes own = merged_.OwnTimes(at);
      const RunTimes total = merged_.TotalTimes(at);
      DiffRow& row = rows.emplace_back(RowOf(own, total));
      row.code = static_cast<const RunFunction&>(function);
      row.place = function.place;
      row.label = std::move(labels[at]);
      row.judgement = Judge(own, function.kind);
      const auto cause = std::ranges::find(causes, at, &Cause::function);
      row.total = steady_ && cause == causes.end() ? Judge(total, function.kind) : totals_[at];
      // The proof may lie in one of its callees.
      if (cause != causes.end())
        row.total.verdict = cause->excess > 0 ? Verdict::kSlower : Verdict::kFaster;
    }
    const std::vector<uint32_t> positions = SortInto(std::move(rows), diff_.functions);
    for (const Cause& cause : causes)
      diff_.causes.push_back({positions[cause.function], cause.excess});
    std::ranges::stable_sort(diff_.causes, std::greater(), [&](const DiffCause& cause) {
      const DiffRow& row = diff_.functions[cause.row];
      return std::abs(row.after.total - row.before.total);
    });
    diff_.typical_before = Typical(whole_.before);
    diff_.typical_after = Typical(whole_.after);
    for (const uint32_t match : merged_.MatchesOfBefore(diff_.typical_before))
      diff_.row_of_before.push_back(positions[match]);
    for (const uint32_t match : merged_.MatchesOfAfter(diff_.typical_after))
      diff_.row_of_after.push_back(positions[match]);
  }

  void AddGroups() {
    std::set<std::string> names;
    for (const Runs side : {before_, after_}) {
      for (const MeasuredRun& run : side) {
        for (const auto& [name, time_ns] : run.groups) names.insert(name);
      }
    }
    std::vector<DiffRow> rows;
    for (const std::string& name : names) {
      const RunTimes times = TimesBy(before_, after_, [&](const MeasuredRun& run) {
        const auto group = run.groups.find(name);
        return group == run.groups.end() ? 0 : group->second;
      });
      DiffRow& row = rows.emplace_back(RowOf(times, times));
      row.label = row.code.name = name;
      row.judgement = Judge(times, FrameKind::kMarker);
    }
    SortInto(std::move(rows), diff_.groups);
  }

  void Conclude() {
    const double before_ns = std::max(Mean(whole_.before), 1.0);
    std::tie(diff_.least_change, diff_.most_change) = noise_.IntervalOfWhole();
    if (diff_.is_slow_core) {
      diff_.least_change = std::min(diff_.least_change, 0.0);
      diff_.most_change = std::max(diff_.most_change, 0.0);
    }
    if (diff_.whole.judgement.verdict != Verdict::kNoise) {
      diff_.confirmed_change = diff_.whole.judgement.excess / before_ns;
      return;
    }
    if (diff_.causes.empty()) return;
    double squares = 0;
    for (const DiffCause& cause : diff_.causes) {
      diff_.confirmed_change += cause.excess / before_ns;
      squares += std::pow(diff_.functions[cause.row].total.margin / before_ns, 2);
    }
    // Samples that were lost from one function look like a gain, and like a loss in the other run.
    // And if the whole went the other way, the rest may have changed as well as the machine.
    const double seen = diff_.whole.judgement.excess / before_ns;
    if (2 * diff_.doubt > std::abs(diff_.confirmed_change) || seen * diff_.confirmed_change < 0) {
      diff_.confirmed_change = 0;
      return diff_.causes.clear();
    }
    // Each cause is beyond noise, so the change has their sign at least. What the rest of the run
    // shares may be real too.
    const double change = diff_.confirmed_change;
    const double margin = std::sqrt(squares);
    diff_.least_change = std::max(std::min(change - margin, seen), change > 0 ? 0.0 : -1.0);
    diff_.most_change = std::min(std::max(change + margin, seen), change > 0 ? HUGE_VAL : 0.0);
  }

  const Runs before_;
  const Runs after_;
  const MergedRuns merged_;
  const RunTimes whole_;
  const RunTimes steps_;
  const Noise noise_;
  std::vector<Judgement> totals_;  // by function, each against the rest of the run
  std::optional<RunTimes> steady_;
  ProfileDiff diff_;
};

// Whether the two sides have as many runs, and the Nth of each began before the next of either.
bool TookTurns(Runs before, Runs after) {
  if (before.size() != after.size() || before.size() < 2) return false;
  for (size_t run = 1; run < before.size(); ++run) {
    if (std::min(before[run].info.start_unix_ns, after[run].info.start_unix_ns) <=
        std::max(before[run - 1].info.start_unix_ns, after[run - 1].info.start_unix_ns)) {
      return false;
    }
  }
  return true;
}

// Several runs show whether the CPU's pace explains their noise. One pair cannot, and so its change
// must hold both ways.
ProfileDiff CompareWithPace(Runs before, Runs after, const NoiseOptions& options) {
  const std::optional<SteadyRuns> steady = AtSteadyPace(before, after);
  const auto compare_steady = [&] {
    return Comparer(steady->before, steady->after, options).Compare();
  };
  if (steady && ExplainsNoise(*steady, before, after)) {
    ProfileDiff diff = compare_steady();
    diff.warnings.emplace_back(
        "The CPU ran slower at times, as when another guest shares its core. The sampled times "
        "here are estimates for its usual speed, at which the runs agree better.");
    return diff;
  }
  ProfileDiff diff = Comparer(before, after, options).Compare();
  if (!steady || diff.is_noise_measured || diff.confirmed_change == 0 ||
      compare_steady().confirmed_change * diff.confirmed_change > 0)
    return diff;
  return Comparer(before, after, options).Compare(true);
}

}  // namespace

Result<ProfileDiff> CompareRuns(Runs before, Runs after, NoiseOptions options) {
  for (const Runs side : {before, after}) {
    for (const MeasuredRun& run : side) {
      const RunInfo& first = before[0].info;
      if (MeasureName(run.info) == MeasureName(first) &&
          run.info.measure.unit == first.measure.unit)
        continue;
      const bool is_of_events = run.info.measure.event != first.measure.event;
      return Error{
          fmt::format("cannot compare {} in BEFORE with {} in {}; record all with the same {}",
                      MeasureName(first), MeasureName(run.info),
                      side.data() == after.data() ? "AFTER" : run.path,
                      is_of_events ? "--event" : "--mode"),
          is_of_events};
    }
  }
  options.in_turns = options.in_turns || TookTurns(before, after);
  options.load = HighestLoad(before, after);
  ProfileDiff diff = CompareWithPace(before, after, options);
  if (!diff.measure.is_time()) return diff;
  diff.spans = CompareSpans(before, after, options);
  if (!std::ranges::all_of(before, &MeasuredRun::has_all_spans) ||
      !std::ranges::all_of(after, &MeasuredRun::has_all_spans)) {
    diff.warnings.emplace_back(
        "There are too many spans, or names of them, to compare them all; choose some with --from "
        "and --to.");
  }
  for (SpanChange& change : diff.spans) {
    if (diff.is_slow_core) change.judgement.verdict = Verdict::kNoise;
  }
  return diff;
}

}  // namespace isoprof
