#include "profile/summary.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/flat_map.h"
#include "base/text.h"

namespace isoprof {
namespace {

using Rows = std::vector<SummaryRow>;

FrameKey FunctionKey(const ProfileFrame& frame) { return frame.function; }

std::string NameOr(const Profile& profile, StringId id, const char* otherwise) {
  return profile.String(id).empty() ? otherwise : profile.String(id);
}

Cost LostCost(const Profile& profile) {
  Cost cost;
  cost.Add(profile.totals().lost, profile.totals().lost_weight_ns);
  return cost;
}

bool IsEmpty(const Cost& cost) { return cost.samples == 0 && cost.total_ns == 0; }

Result<Rows> ByFunction(const Profile& profile) {
  ISOPROF_ASSIGN(const CallTree tree, BuildCallTree(profile, FunctionKey, Recursion::kFolded));
  const std::vector<Cost> costs = CostsByKey(tree);
  Rows rows;
  for (FunctionId id = 0; id < costs.size(); ++id) {
    if (IsEmpty(costs[id])) continue;
    const CodeName code = NameOfFunction(profile.tables(), id);
    rows.push_back({.name = std::string(code.function), .cost = costs[id], .code = code});
  }
  return rows;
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
  ISOPROF_ASSIGN(const CallTree tree, BuildCallTree(profile, key_of, Recursion::kFolded));
  const std::vector<Cost> costs = CostsByKey(tree);
  Rows rows;
  for (FrameKey key = 0; key < costs.size(); ++key) {
    if (IsEmpty(costs[key])) continue;
    const ProfileFrame& frame = lines[key];
    CodeName code = NameOfFunction(profile.tables(), frame.function);
    code.file = profile.String(has_line(frame) ? frame.file : 0);
    // The column is that of the function's start.
    if (!has_line(frame) || frame.line != code.line) code.column = 0;
    code.line = has_line(frame) ? frame.line : 0;
    rows.push_back({.name = has_line(frame)
                                ? std::string(code.file) + ":" + std::to_string(code.line)
                                : std::string(code.function),
                    .cost = costs[key],
                    .code = code});
  }
  return rows;
}

Result<std::map<uint32_t, Cost>> CostsByField(const Profile& profile, uint32_t Sample::*field) {
  std::map<uint32_t, Cost> costs;
  ISOPROF_TRY(profile.Walk(
      {.sample = [&](const Sample& sample) { costs[sample.*field].Add(1, sample.weight_ns); }}));
  return costs;
}

Result<Rows> ByThread(const Profile& profile) {
  ISOPROF_ASSIGN(const auto costs, CostsByField(profile, &Sample::thread));
  Rows rows;
  for (const auto& [id, cost] : costs) {
    const Thread& thread = profile.tables().threads[id];
    rows.push_back({.name = NameOr(profile, thread.name, "[unnamed]"),
                    .cost = cost,
                    .pid = thread.pid,
                    .tid = thread.tid,
                    .process = profile.String(thread.process_name)});
  }
  return rows;
}

Result<Rows> ByTag(const Profile& profile, uint32_t Sample::*tag) {
  ISOPROF_ASSIGN(const auto costs, CostsByField(profile, tag));
  Rows rows;
  for (const auto& [id, cost] : costs) {
    rows.push_back({.name = NameOr(profile, id, "[no tag]"), .cost = cost});
  }
  return rows;
}

Result<Rows> ByVmTag(const Profile& profile) {
  ISOPROF_ASSIGN(Rows rows, ByTag(profile, &Sample::vm_tag));
  Cost idle;
  for (const auto& [id, idle_ns] : profile.totals().idle_ns) idle.Add(0, idle_ns);
  if (!IsEmpty(idle)) rows.push_back({.name = "Idle", .cost = idle, .idle = true});
  return rows;
}

int64_t& TimeOfState(const Profile& profile, const Sample& sample, IsolateTimes& times) {
  if (IsIdle(profile, sample)) return times.idle_ns;
  if (sample.state == ThreadState::kBlocked) return times.blocked_ns;
  if (sample.state == ThreadState::kWaitingForCpu) return times.waiting_ns;
  return profile.String(sample.vm_tag) == kGcTag ? times.gc_ns : times.running_ns;
}

std::vector<TagTime> HeaviestFirst(const Profile& profile, const std::map<StringId, Cost>& costs) {
  std::vector<TagTime> tags;
  for (const auto& [id, cost] : costs) tags.push_back({profile.String(id), cost.self_ns});
  std::sort(tags.begin(), tags.end(), [](const TagTime& a, const TagTime& b) {
    return std::tie(b.time_ns, a.name) < std::tie(a.time_ns, b.name);
  });
  return tags;
}

Result<Rows> ByIsolate(const Profile& profile) {
  struct Sums {
    Cost cost;
    IsolateTimes times;
    std::map<StringId, Cost> vm_tags;
    std::map<StringId, Cost> user_tags;
  };
  std::map<IsolateId, Sums> isolates;
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    Sums& sums = isolates[sample.isolate];
    sums.cost.Add(1, sample.weight_ns);
    TimeOfState(profile, sample, sums.times) += sample.weight_ns;
    if (sample.vm_tag) sums.vm_tags[sample.vm_tag].Add(1, sample.weight_ns);
    if (sample.user_tag) sums.user_tags[sample.user_tag].Add(1, sample.weight_ns);
  }}));
  for (const auto& [id, idle_ns] : profile.totals().idle_ns) {
    if (idle_ns > 0) isolates[id].times.idle_ns += idle_ns;
  }

  Rows rows;
  for (auto& [id, sums] : isolates) {
    const Isolate& isolate = profile.tables().isolates[id];
    sums.times.vm_tags = HeaviestFirst(profile, sums.vm_tags);
    sums.times.user_tags = HeaviestFirst(profile, sums.user_tags);
    rows.push_back({.name = NameOr(profile, isolate.name, id ? "[unnamed]" : "[no isolate]"),
                    .cost = sums.cost,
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
    case GroupBy::kFunction:
      break;
  }
  return ByFunction(profile);
}

}  // namespace

bool IsIdle(const Profile& profile, const Sample& sample) {
  return sample.state == ThreadState::kBlocked && profile.String(sample.vm_tag) == kEventLoopTag;
}

int64_t WholeTime(const Profile& profile) {
  return profile.totals().weight_ns + profile.totals().lost_weight_ns;
}

Result<Rows> Summarize(const Profile& profile, GroupBy by) {
  ISOPROF_ASSIGN(Rows rows, Group(profile, by));
  if (const Cost lost = LostCost(profile); !IsEmpty(lost)) {
    rows.push_back({.name = std::string(kLostFrame), .cost = lost, .code = {kLostFrame}});
  }
  std::sort(rows.begin(), rows.end(), [](const SummaryRow& a, const SummaryRow& b) {
    return std::tie(b.cost.self_ns, b.cost.total_ns, a.name, a.code.module, a.code.file, a.tid) <
           std::tie(a.cost.self_ns, a.cost.total_ns, b.name, b.code.module, b.code.file, b.tid);
  });
  return rows;
}

Result<std::vector<TreeRow>> SummarizeCalls(const Profile& profile, Recursion recursion) {
  ISOPROF_ASSIGN(const CallTree tree, BuildCallTree(profile, FunctionKey, recursion));
  std::vector<TreeRow> rows;
  rows.reserve(tree.size() + 1);
  for (const CallNode& node : tree) {
    rows.push_back(
        {NameOfFunction(profile.tables(), node.key), node.parent, node.repeats, node.cost});
  }
  if (const Cost lost = LostCost(profile); !IsEmpty(lost)) {
    rows.push_back({.code = {kLostFrame}, .cost = lost});
  }
  return rows;
}

}  // namespace isoprof
