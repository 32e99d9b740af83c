#include "profile/summary.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/flat_map.h"
#include "base/text.h"
#include "profile/callers.h"

namespace isoprof {
namespace {

using Rows = std::vector<SummaryRow>;

FrameKey FunctionKey(const ProfileFrame& frame) { return frame.function; }

std::string NameOr(const Profile& profile, StringId id, std::string_view otherwise) {
  return std::string(profile.String(id).empty() ? otherwise : profile.String(id));
}

Cost LostCost(const Profile& profile) {
  Cost cost;
  cost.Add(profile.totals().lost, profile.totals().lost_weight);
  return cost;
}

bool IsEmpty(const Cost& cost) { return cost.samples == 0 && cost.total == 0; }

int64_t LiveWeight(const Sample& sample) { return sample.freed_ns == 0 ? sample.weight : 0; }

// A row for each key that has any time, as `describe` makes it.
Result<Rows> ByKey(const Profile& profile, const KeyOfFrame& key_of,
                   const std::function<SummaryRow(FrameKey)>& describe) {
  ISOPROF_ASSIGN(const CallTree tree, BuildCallTree(profile, key_of, Recursion::kFolded));
  const std::vector<Cost> costs = CostsByKey(tree);
  std::vector<std::vector<Cost>> states;
  for (size_t state = 0; profile.info().mode == Mode::kWall && state < kActivities; ++state) {
    const auto weight_of = [&](const Sample& sample) {
      const bool is_in_state = ActivityOf(profile.tables(), sample) == static_cast<Activity>(state);
      return is_in_state ? sample.weight : 0;
    };
    ISOPROF_ASSIGN(const auto part, BuildCallTree(profile, key_of, Recursion::kFolded, weight_of));
    states.push_back(CostsByKey(part));
  }
  std::vector<Cost> live;
  if (HasLiveBytes(profile)) {
    ISOPROF_ASSIGN(const auto part, BuildCallTree(profile, key_of, Recursion::kFolded, LiveWeight));
    live = CostsByKey(part);
  }
  Rows rows;
  for (FrameKey key = 0; key < costs.size(); ++key) {
    if (IsEmpty(costs[key])) continue;
    SummaryRow& row = rows.emplace_back(describe(key));
    row.cost = costs[key];
    if (!live.empty()) row.live = live[key];
    for (size_t state = 0; state < states.size(); ++state) row.states[state] = states[state][key];
  }
  return rows;
}

Result<Rows> ByFunction(const Profile& profile) {
  return ByKey(profile, FunctionKey, [&](FunctionId id) {
    const CodeName code = NameOfFunction(profile.tables(), id);
    return SummaryRow{.name = std::string(code.function), .code = code};
  });
}

Result<Rows> ByModule(const Profile& profile) {
  const ProfileTables& tables = profile.tables();
  std::map<std::string_view, FrameKey> first;  // the first function of each home
  std::vector<FrameKey> keys;
  for (FunctionId id = 0; id < tables.functions.size(); ++id)
    keys.push_back(first.try_emplace(HomeOf(NameOfFunction(tables, id)), id).first->second);
  const auto key_of = [&](const ProfileFrame& frame) { return keys[frame.function]; };
  return ByKey(profile, key_of, [&](FunctionId id) {
    const CodeName code = NameOfFunction(tables, id);
    const std::string_view home = HomeOf(code);
    return SummaryRow{.name = std::string(SourceName(home)),
                      .code = {.function = code.kind == FrameKind::kMarker ? home : "",
                               .module = home == code.module ? home : "",
                               .file = home == code.file ? home : "",
                               .kind = code.kind}};
  });
}

Result<Rows> ByLine(const Profile& profile) {
  std::vector<ProfileFrame> lines(1);  // by key
  FlatMap<uint32_t> places;            // by file and line, counting from 1
  FlatMap<FrameKey> keys;              // by place and function, since functions may share a line
  const auto has_line = [](const ProfileFrame& frame) { return frame.file && frame.line; };
  const auto key_of = [&](const ProfileFrame& frame) {
    uint32_t& place = places[has_line(frame) ? uint64_t{frame.file} << 32 | frame.line : 0];
    if (place == 0) place = static_cast<uint32_t>(places.size());
    FrameKey& key = keys[uint64_t{place} << 32 | frame.function];
    if (key == kNoStackKey) {
      key = static_cast<FrameKey>(lines.size());
      lines.push_back(frame);
    }
    return key;
  };
  return ByKey(profile, key_of, [&](FrameKey key) {
    const ProfileFrame& frame = lines[key];
    CodeName code = NameOfFunction(profile.tables(), frame.function);
    code.file = profile.String(has_line(frame) ? frame.file : 0);
    // The column is that of the function's start.
    if (!has_line(frame) || frame.line != code.line) code.column = 0;
    code.line = has_line(frame) ? frame.line : 0;
    return SummaryRow{.name = has_line(frame)
                                  ? std::string(code.file) + ":" + std::to_string(code.line)
                                  : std::string(code.function),
                      .code = code};
  });
}

// A row for each group that `group_of` puts a sample in, as `describe` makes it from the first.
template <typename GroupOf>
Result<Rows> BySample(const Profile& profile, GroupOf group_of,
                      const std::function<SummaryRow(const Sample&)>& describe) {
  Rows rows;
  std::map<std::invoke_result_t<GroupOf, const Sample&>, size_t> positions;
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    const auto [position, is_new] =
        positions.try_emplace(std::invoke(group_of, sample), rows.size());
    if (is_new) rows.push_back(describe(sample));
    SummaryRow& row = rows[position->second];
    row.cost.Add(1, sample.weight);
    row.live.Add(1, LiveWeight(sample));
    if (profile.info().mode == Mode::kWall)
      row.states[static_cast<size_t>(ActivityOf(profile.tables(), sample))].Add(1, sample.weight);
  }}));
  return rows;
}

Result<Rows> ByThread(const Profile& profile) {
  const auto thread_of = [](const Sample& sample) { return sample.thread; };
  return BySample(profile, thread_of, [&](const Sample& sample) {
    const Thread& thread = profile.tables().threads[sample.thread];
    return SummaryRow{.name = NameOr(profile, thread.name, "[unnamed]"),
                      .pid = thread.pid,
                      .tid = thread.tid,
                      .process = profile.String(thread.process_name),
                      .title = TitleOf(profile.tables(), thread),
                      .shown_process = ShownProcessName(profile.tables(), thread)};
  });
}

// A process that runs another program is another row.
Result<Rows> ByProcess(const Profile& profile) {
  const auto process_of = [&](const Sample& sample) {
    const Thread& thread = profile.tables().threads[sample.thread];
    return std::pair(thread.pid, thread.process_name);
  };
  return BySample(profile, process_of, [&](const Sample& sample) {
    const Thread& thread = profile.tables().threads[sample.thread];
    return SummaryRow{.name = NameOr(profile, thread.process_name, "[unnamed]"),
                      .pid = thread.pid,
                      .title = TitleOf(profile.tables(), thread),
                      .shown_process = ShownProcessName(profile.tables(), thread)};
  });
}

Result<Rows> ByState(const Profile& profile) {
  const auto name_of = [&](const Sample& sample) {
    return kActivityNames[static_cast<size_t>(ActivityOf(profile.tables(), sample))];
  };
  return BySample(profile, name_of, [&](const Sample& sample) {
    return SummaryRow{.name = std::string(name_of(sample))};
  });
}

Result<Rows> ByTag(const Profile& profile, StringId Sample::*tag, std::string_view none = kNoTag) {
  const auto tag_of = [tag](const Sample& sample) { return sample.*tag; };
  return BySample(profile, tag_of, [&](const Sample& sample) {
    return SummaryRow{.name = NameOr(profile, sample.*tag, none)};
  });
}

Result<Rows> ByVmTag(const Profile& profile) {
  ISOPROF_ASSIGN(Rows rows, ByTag(profile, &Sample::vm_tag));
  Cost idle;
  for (const auto& [id, idle_ns] : profile.totals().idle_ns) idle.Add(0, idle_ns);
  if (!IsEmpty(idle)) rows.push_back({.name = "Idle", .cost = idle, .idle = true});
  return rows;
}

int64_t& TimeOfState(const Profile& profile, const Sample& sample, IsolateTimes& times) {
  if (ActivityOf(profile.tables(), sample) == Activity::kIdle) return times.idle_ns;
  if (sample.state == ThreadState::kBlocked) return times.blocked_ns;
  if (sample.state == ThreadState::kWaitingForCpu) return times.waiting_ns;
  return profile.String(sample.vm_tag) == kGcTag ? times.gc_ns : times.running_ns;
}

std::vector<TagTime> HeaviestFirst(const Profile& profile, const std::map<StringId, Cost>& costs) {
  std::vector<TagTime> tags;
  for (const auto& [id, cost] : costs) tags.push_back({profile.String(id), cost.self});
  std::sort(tags.begin(), tags.end(), [](const TagTime& a, const TagTime& b) {
    return std::tie(b.time_ns, a.name) < std::tie(a.time_ns, b.name);
  });
  return tags;
}

Result<Rows> ByIsolate(const Profile& profile) {
  struct Sums {
    Cost cost;
    Cost live;
    IsolateTimes times;
    std::map<StringId, Cost> vm_tags;
    std::map<StringId, Cost> user_tags;
  };
  std::map<IsolateId, Sums> isolates;
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    Sums& sums = isolates[sample.isolate];
    sums.cost.Add(1, sample.weight);
    sums.live.Add(1, LiveWeight(sample));
    if (profile.info().measure.is_time()) TimeOfState(profile, sample, sums.times) += sample.weight;
    if (sample.vm_tag) sums.vm_tags[sample.vm_tag].Add(1, sample.weight);
    if (sample.user_tag) sums.user_tags[sample.user_tag].Add(1, sample.weight);
  }}));
  for (const auto& [id, idle_ns] : profile.totals().idle_ns) {
    if (idle_ns > 0) isolates[id].times.idle_ns += idle_ns;
  }

  Rows rows;
  for (auto& [id, sums] : isolates) {
    const Isolate& isolate = profile.tables().isolates[id];
    sums.times.vm_tags = HeaviestFirst(profile, sums.vm_tags);
    sums.times.user_tags = HeaviestFirst(profile, sums.user_tags);
    rows.push_back({.name = NameOr(profile, isolate.name, id ? "[unnamed]" : kNoIsolate),
                    .cost = sums.cost,
                    .live = sums.live,
                    .pid = isolate.pid,
                    .isolate = std::move(sums.times)});
  }
  return rows;
}

Result<Rows> Group(const Profile& profile, GroupBy by) {
  switch (by) {
    case GroupBy::kLine:
      return ByLine(profile);
    case GroupBy::kIsolate:
      return ByIsolate(profile);
    case GroupBy::kThread:
      return ByThread(profile);
    case GroupBy::kVmTag:
      return ByVmTag(profile);
    case GroupBy::kUserTag:
      return ByTag(profile, &Sample::user_tag);
    case GroupBy::kModule:
      return ByModule(profile);
    case GroupBy::kProcess:
      return ByProcess(profile);
    case GroupBy::kCgroup:
      return ByTag(profile, &Sample::cgroup, kUnknownOwner);
    case GroupBy::kTitle:
      return ByTag(profile, &Sample::title, kUnknownOwner);
    case GroupBy::kState:
      return ByState(profile);
    case GroupBy::kFunction:
    case GroupBy::kSpan:
    case GroupBy::kWaker:
      break;
  }
  return ByFunction(profile);
}

std::vector<TreeRow> RowsWithLosses(const Profile& profile, const CallTree& tree) {
  std::vector<TreeRow> rows = RowsOfTree(profile.tables(), tree);
  if (const Cost lost = LostCost(profile); !IsEmpty(lost)) {
    rows.push_back({.code = {kLostFrame}, .cost = lost});
  }
  return rows;
}

}  // namespace

std::vector<TreeRow> RowsOfTree(const ProfileTables& tables, const CallTree& tree) {
  std::vector<TreeRow> rows;
  rows.reserve(tree.size() + 1);
  for (const CallNode& node : tree)
    rows.push_back({NameOfFunction(tables, node.key), node.parent, node.repeats, node.cost});
  return rows;
}

std::string_view HomeOf(const CodeName& code) {
  if (code.kind == FrameKind::kMarker) return code.function;
  if (code.kind == FrameKind::kKernel) return "[kernel]";
  if (IsScript(code.kind) && !code.file.empty()) return code.file;
  if (!code.module.empty()) return code.module;
  return IsScript(code.kind) ? "[generated code]" : "[unknown]";
}

int64_t WholeTime(const Profile& profile) {
  return profile.totals().weight + profile.totals().lost_weight;
}

Result<Rows> Summarize(const Profile& profile, GroupBy by, SortBy sort) {
  ISOPROF_ASSIGN(Rows rows, Group(profile, by));
  if (const Cost lost = LostCost(profile); !IsEmpty(lost)) {
    rows.push_back({.name = std::string(kLostFrame), .cost = lost, .code = {kLostFrame}});
  }
  const auto rank = [sort](const SummaryRow& row) {
    return std::tuple(sort == SortBy::kTotal ? -row.cost.total : 0, -row.cost.self, -row.cost.total,
                      std::string_view(row.name), row.code.module, row.code.file, row.tid, row.pid);
  };
  std::ranges::sort(rows, {}, rank);
  return rows;
}

Result<std::vector<TreeRow>> SummarizeCalls(const Profile& profile, Recursion recursion) {
  ISOPROF_ASSIGN(const CallTree tree, BuildCallTree(profile, FunctionKey, recursion));
  return RowsWithLosses(profile, tree);
}

Result<std::vector<TreeRow>> SummarizeCallers(const Profile& profile, Recursion recursion) {
  ISOPROF_ASSIGN(const CallTree tree, BuildCallTree(profile, FunctionKey, recursion));
  return RowsWithLosses(profile, InvertCallTree(tree, kMostCallerRows, profile.focused()));
}

}  // namespace isoprof
