#include "profile/diff/run.h"

#include <algorithm>
#include <utility>

#include "profile/diff/pace.h"
#include "profile/span_list.h"

namespace isoprof {
namespace {

// Ids differ from run to run, so all of one name are one row.
std::string_view GroupName(const Profile& profile, const Sample& sample, GroupBy by) {
  const auto name_or = [&](StringId id, std::string_view otherwise) {
    return id != 0 ? std::string_view(profile.String(id)) : otherwise;
  };
  const ProfileTables& tables = profile.tables();
  const Thread& thread = tables.threads[sample.thread];
  if (by == GroupBy::kVmTag) return name_or(sample.vm_tag, kNoTag);
  if (by == GroupBy::kUserTag) return name_or(sample.user_tag, kNoTag);
  if (by == GroupBy::kCgroup) return name_or(sample.cgroup, kUnknownOwner);
  if (by == GroupBy::kTitle) return name_or(sample.title, kUnknownOwner);
  if (by == GroupBy::kThread) return name_or(thread.name, "[unnamed]");
  if (by == GroupBy::kProcess) return name_or(thread.process_name, "[unnamed]");
  if (by == GroupBy::kState) return kActivityNames[static_cast<size_t>(ActivityOf(tables, sample))];
  if (by == GroupBy::kModule)
    return ModuleName(HomeOf(NameOfFunction(tables, LeafFunction(tables, sample.stack))));
  const std::string_view name =
      name_or(tables.isolates[sample.isolate].name, sample.isolate ? "[unnamed]" : kNoIsolate);
  // An isolate without a name of its own is called after its tid.
  return name.substr(0, name.rfind(" on thread "));
}

RunFunction Describe(const ProfileTables& tables, FunctionId id) {
  const CodeName code = NameOfFunction(tables, id);
  const Module& module = tables.modules[tables.functions[id].module];
  return {std::string(code.function),
          std::string(code.signature),
          std::string(code.module),
          tables.strings[module.build_id != 0 ? module.build_id : module.path],
          std::string(code.file),
          code.line,
          code.column,
          code.kind};
}

}  // namespace

Result<MeasuredRun> MeasureRun(const Profile& profile, std::string path, GroupBy by) {
  const Filter& filter = profile.filter();
  const ProfileTotals& totals = profile.totals();
  MeasuredRun run{std::move(path), profile.info(), totals};
  run.is_cut = std::ranges::any_of(profile.notes(), SaysRecordingIsCut) ||
               profile.unfiltered_tallies().contains("samples.evicted");
  run.whole_weight = filter.HasNames() ? totals.weight : WholeTime(profile);
  if (!filter.Narrows() && run.info.mode == Mode::kCpu && run.info.measure.is_time())
    run.unsampled_ns = std::max<int64_t>(run.info.cpu_time_ns - run.whole_weight, 0);

  const auto key_of = [](const ProfileFrame& frame) { return frame.function; };
  ISOPROF_ASSIGN(run.tree, BuildCallTree(profile, key_of, Recursion::kFolded));
  ISOPROF_TRY(MeasurePace(profile, key_of, run));

  const int64_t period_ns = PeriodOf(run.info);
  double squares = 0;
  std::map<std::string_view, int64_t> groups;
  std::map<std::string_view, int64_t> steady_groups;
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    // A wait is timed, so one sample of many periods is no less certain than as many samples.
    const bool is_tick = sample.state == ThreadState::kRunning;
    squares += static_cast<double>(sample.weight) *
               static_cast<double>(is_tick ? sample.weight : std::min(sample.weight, period_ns));
    if (by == GroupBy::kFunction || by == GroupBy::kSpan) return;
    const std::string_view group = GroupName(profile, sample, by);
    groups[group] += sample.weight;
    steady_groups[group] += SteadyWeight(sample, run);
  }}));
  run.groups.insert(groups.begin(), groups.end());
  run.steady_groups.insert(steady_groups.begin(), steady_groups.end());
  run.step_ns =
      squares > 0 ? squares / static_cast<double>(totals.weight) : static_cast<double>(period_ns);

  for (FunctionId id = 0; id < profile.tables().functions.size(); ++id)
    run.functions.push_back(Describe(profile.tables(), id));
  if (totals.events > kMaxListedSpans) {
    run.has_all_spans = false;
  } else if (totals.events != 0 && (by == GroupBy::kSpan || by == GroupBy::kIsolate)) {
    ISOPROF_ASSIGN(run.spans, SummarizeSpans(profile));
    run.has_all_spans = run.spans.size() <= kMostComparedSpans;
    run.spans.resize(std::min(run.spans.size(), kMostComparedSpans));
    run.spans.shrink_to_fit();
  }
  return run;
}

}  // namespace isoprof
