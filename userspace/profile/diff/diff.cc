#include "profile/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "base/units.h"
#include "profile/diff/matching.h"

namespace isoprof {
namespace {

// One run's part of a row.
struct RunSums {
  Cost cost;
  double variance = 0;

  void Add(const Sample& sample, int64_t period_ns) {
    cost.Add(1, sample.weight_ns);
    // A wait is timed, so one sample of many periods is no less certain than as many samples.
    const int64_t step_ns = sample.state == ThreadState::kRunning
                                ? sample.weight_ns
                                : std::min(sample.weight_ns, period_ns);
    variance += static_cast<double>(sample.weight_ns) * static_cast<double>(step_ns);
  }
  Measured measured() const { return {static_cast<double>(cost.self_ns), variance}; }
};

struct MeasuredRun {
  RunSums whole;
  std::vector<RunSums> functions;  // by match
  std::map<std::string_view, RunSums> groups;
};

// Ids differ from run to run, so all of one name are one row.
std::string_view GroupName(const Profile& profile, const Sample& sample, GroupBy by) {
  const auto name_or = [&](StringId id, std::string_view otherwise) {
    return id != 0 ? std::string_view(profile.String(id)) : otherwise;
  };
  if (by == GroupBy::kVmTag) return name_or(sample.vm_tag, "[no tag]");
  if (by == GroupBy::kUserTag) return name_or(sample.user_tag, "[no tag]");
  if (by == GroupBy::kThread) {
    return name_or(profile.tables().threads[sample.thread].name, "[unnamed]");
  }
  const std::string_view name = name_or(profile.tables().isolates[sample.isolate].name,
                                        sample.isolate ? "[unnamed]" : "[no isolate]");
  // An isolate without a name of its own is called after its tid.
  return name.substr(0, name.rfind(" on thread "));
}

// By stack, the function whose own time it is.
std::vector<FunctionId> LeafFunctions(const ProfileTables& tables, bool skip_kernel) {
  std::vector<FunctionId> leaves(tables.stacks.size());
  for (size_t id = 1; id < leaves.size(); ++id) {
    const Stack& stack = tables.stacks[id];
    const FunctionId leaf = tables.locations[stack.location].frames.front().function;
    const bool skip = skip_kernel && tables.functions[leaf].kind == FrameKind::kKernel;
    leaves[id] = skip ? leaves[stack.caller] : leaf;
  }
  return leaves;
}

Result<MeasuredRun> MeasureRun(const Profile& profile, const std::vector<uint32_t>& match_of,
                               size_t matches, GroupBy by, bool skip_kernel) {
  MeasuredRun run{.functions = std::vector<RunSums>(matches)};
  const std::vector<FunctionId> leaves = LeafFunctions(profile.tables(), skip_kernel);
  const int64_t period_ns = kSecond / std::max<int64_t>(profile.info().rate_hz, 1);
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    run.whole.Add(sample, period_ns);
    run.functions[match_of[leaves[sample.stack]]].Add(sample, period_ns);
    if (by != GroupBy::kFunction) run.groups[GroupName(profile, sample, by)].Add(sample, period_ns);
  }}));
  run.whole.cost.Add(profile.totals().lost, profile.totals().lost_weight_ns);

  const auto key_of = [&](const ProfileFrame& frame) { return match_of[frame.function]; };
  ISOPROF_ASSIGN(const CallTree tree, BuildCallTree(profile, key_of, Recursion::kFolded));
  const std::vector<Cost> costs = CostsByKey(tree);
  for (size_t match = 1; match < costs.size(); ++match) {
    run.functions[match].cost.total_ns = costs[match].total_ns;
  }
  return run;
}

// Rows with their measurements, until they are judged.
struct OpenRows {
  std::vector<DiffRow> rows;
  std::vector<MeasuredPair> pairs;

  void Add(DiffRow row, const RunSums& before, const RunSums& after) {
    row.before = before.cost;
    row.after = after.cost;
    pairs.push_back({before.measured(), after.measured(), row.kind == FrameKind::kKernel});
    rows.push_back(std::move(row));
  }

  // Moves the rows that have any time into `sorted`, and returns where each went.
  std::vector<uint32_t> JudgeInto(std::vector<DiffRow>& sorted, const RunNoise& noise) {
    const std::vector<Judgement> judgements = JudgeRows(pairs, noise);
    const auto rank = [&](size_t at) {
      const DiffRow& row = rows[at];
      return std::tuple(judgements[at].verdict, -std::abs(judgements[at].excess_ns),
                        -std::max(row.before.self_ns, row.after.self_ns),
                        -std::max(row.before.total_ns, row.after.total_ns),
                        std::string_view(row.name), std::string_view(row.place));
    };
    std::vector<size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](size_t a, size_t b) { return rank(a) < rank(b); });
    std::vector<uint32_t> positions(rows.size(), kNoDiffRow);
    for (const size_t at : order) {
      if (rows[at].before.total_ns == 0 && rows[at].after.total_ns == 0) continue;
      positions[at] = static_cast<uint32_t>(sorted.size());
      sorted.emplace_back(std::move(rows[at])).judgement = judgements[at];
    }
    return positions;
  }
};

Status CheckComparable(const Profile& before, const Profile& after, GroupBy by) {
  if (by == GroupBy::kLine) {
    return Error{
        "cannot compare by line, since lines move from build to build; compare by function"};
  }
  for (const Profile* profile : {&before, &after}) {
    if (profile->totals().weight_ns > 0) continue;
    return Error{fmt::format("cannot compare: {} has no samples; record for longer",
                             profile == &before ? "BEFORE" : "AFTER")};
  }
  if (before.info().mode == after.info().mode) return {};
  const bool wall_first = before.info().mode == Mode::kWall;
  return Error{fmt::format(
      "cannot compare {} time in BEFORE with {} time in AFTER; record both with the same --mode",
      wall_first ? "wall" : "CPU", wall_first ? "CPU" : "wall")};
}

std::vector<std::string> DiffWarnings(const Profile& before, const Profile& after) {
  std::vector<std::string> warnings;
  if (before.info().backend != after.info().backend) {
    warnings.emplace_back(
        "The backends differ, so time in the kernel counts for the function that entered it.");
  }
  for (const Profile* profile : {&before, &after}) {
    if (profile->totals().lost == 0) continue;
    warnings.push_back(
        fmt::format("{} lost {} of its samples, which count in the whole run and in no row.",
                    profile == &before ? "BEFORE" : "AFTER",
                    FormatShare(static_cast<double>(profile->totals().lost_weight_ns),
                                static_cast<double>(WholeTime(*profile)))));
  }
  return warnings;
}

double ChangeOf(const DiffRow& row) {
  return static_cast<double>(row.after.self_ns - row.before.self_ns);
}

double ConfirmedChange(const ProfileDiff& diff) {
  const Judgement& whole = diff.whole.judgement;
  const auto before_ns = static_cast<double>(diff.whole.before.self_ns);
  if (whole.verdict != Verdict::kNoise) return whole.excess_ns / before_ns;
  double flagged_ns = 0;
  double rest_ns = ChangeOf(diff.whole);
  for (const DiffRow& row : diff.functions) {
    if (row.judgement.verdict == Verdict::kNoise) continue;
    flagged_ns += row.judgement.excess_ns;
    rest_ns -= ChangeOf(row);
  }
  // Time may have moved between one large function and many that are each too small to be flagged.
  return std::abs(rest_ns) > whole.margin_ns ? 0 : flagged_ns / before_ns;
}

}  // namespace

Result<ProfileDiff> CompareProfiles(const Profile& before, const Profile& after,
                                    const DiffOptions& options) {
  ISOPROF_TRY(CheckComparable(before, after, options.by));
  const FunctionMatches matches = MatchFunctions(before.tables(), after.tables());
  const size_t count = matches.functions.size();
  // Only BPF sees the kernel's frames.
  const bool skip_kernel = before.info().backend != after.info().backend;
  ISOPROF_ASSIGN(MeasuredRun old_run,
                 MeasureRun(before, matches.of_before, count, options.by, skip_kernel));
  ISOPROF_ASSIGN(MeasuredRun new_run,
                 MeasureRun(after, matches.of_after, count, options.by, skip_kernel));

  ProfileDiff diff{.warnings = DiffWarnings(before, after)};
  OpenRows functions;
  for (size_t at = 0; at < count; ++at) {
    const auto& [name, place, kind, lumped] = matches.functions[at];
    const RunSums& old_sums = old_run.functions[at];
    const RunSums& new_sums = new_run.functions[at];
    functions.Add({name, place, kind}, old_sums, new_sums);
    if (lumped && old_sums.cost.samples != 0 && new_sums.cost.samples != 0) {
      diff.warnings.push_back(fmt::format(
          "The builds of {} differ, so all of its code without symbols is one row.", place));
    }
  }
  diff.noise = EstimateNoise(functions.pairs, options.drift);
  const std::vector<uint32_t> positions = functions.JudgeInto(diff.functions, diff.noise);
  for (const uint32_t match : matches.of_before) diff.row_of_before.push_back(positions[match]);
  for (const uint32_t match : matches.of_after) diff.row_of_after.push_back(positions[match]);

  OpenRows groups;
  for (const auto& [name, sums] : new_run.groups) old_run.groups.try_emplace(name);
  for (const auto& [name, sums] : old_run.groups) {
    groups.Add({std::string(name)}, sums, new_run.groups[name]);
  }
  groups.JudgeInto(diff.groups, diff.noise);

  diff.whole = {
      .before = old_run.whole.cost,
      .after = new_run.whole.cost,
      .judgement = JudgeWhole({old_run.whole.measured(), new_run.whole.measured()}, diff.noise)};
  diff.confirmed_change = ConfirmedChange(diff);
  return diff;
}

std::string DescribeResult(const ProfileDiff& diff) {
  if (diff.confirmed_change != 0) {
    return fmt::format("{:.1f}% {}, counting only changes beyond noise",
                       100 * std::abs(diff.confirmed_change),
                       diff.confirmed_change < 0 ? "faster" : "slower");
  }
  const auto has_change = [](const std::vector<DiffRow>& rows) {
    return std::any_of(rows.begin(), rows.end(),
                       [](const DiffRow& row) { return row.judgement.verdict != Verdict::kNoise; });
  };
  if (has_change(diff.functions))
    return "time moved between functions; in all, no change beyond noise";
  return has_change(diff.groups) ? "no change beyond noise in the whole run or any function"
                                 : "no change beyond noise";
}

}  // namespace isoprof
