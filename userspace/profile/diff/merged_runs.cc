#include "profile/diff/merged_runs.h"

#include "base/flat_map.h"

namespace isoprof {
namespace {

// The run's tree in the same order, with matches for keys.
CallTree WithMatches(const MeasuredRun& run, const std::vector<uint32_t>& matches,
                     bool skips_kernel) {
  CallTree tree;
  std::vector<uint32_t> positions;
  for (CallNode node : run.tree) {
    if (node.parent != kNoParent) node.parent = positions[node.parent];
    if (skips_kernel && run.functions[node.key].kind == FrameKind::kKernel) {
      if (node.parent != kNoParent) {
        tree[node.parent].cost.self += node.cost.self;
        positions.push_back(node.parent);
        continue;
      }
      node.key = kNoStackKey;
    }
    node.key = matches[node.key];
    positions.push_back(static_cast<uint32_t>(tree.size()));
    tree.push_back(node);
  }
  return tree;
}

}  // namespace

MergedRuns::MergedRuns(std::span<const MeasuredRun> before, std::span<const MeasuredRun> after,
                       bool skips_kernel)
    : after_runs_(after.size()) {
  std::vector<const MeasuredRun*> all;
  for (const MeasuredRun& run : after) all.push_back(&run);
  for (const MeasuredRun& run : before) all.push_back(&run);
  matches_ = MatchFunctions(all);

  FlatMap<uint32_t> children;  // by parent and function, both counting from 1
  for (size_t index = 0; index < all.size(); ++index) {
    const CallTree tree = WithMatches(*all[index], matches_.of_run[index], skips_kernel);
    Run& run = runs_.emplace_back(Run{CostsByKey(tree)});
    const bool is_after = index < after_runs_;
    const auto count = static_cast<double>(is_after ? after.size() : before.size());
    std::vector<uint32_t> positions;
    for (const CallNode& node : tree) {
      const uint32_t parent = node.parent == kNoParent ? kNoParent : positions[node.parent];
      uint32_t& child = children[uint64_t{parent + 1} << 32 | node.key];
      if (child == 0) {
        calls_.push_back({node.key, parent});
        child = static_cast<uint32_t>(calls_.size());
      }
      positions.push_back(child - 1);
      if (node.cost.self == 0) continue;
      run.own_times.emplace_back(child - 1, node.cost.self);
      ComparedCall& call = calls_[child - 1];
      (is_after ? call.after_ns : call.before_ns) += static_cast<double>(node.cost.self) / count;
    }
  }
}

RunTimes MergedRuns::TimesOf(uint32_t function, int64_t Cost::*time) const {
  RunTimes times;
  for (size_t index = 0; index < runs_.size(); ++index) {
    const std::vector<Cost>& costs = runs_[index].costs;
    (index < after_runs_ ? times.after : times.before)
        .push_back(function < costs.size() ? static_cast<double>(costs[function].*time) : 0);
  }
  return times;
}

RunTimes MergedRuns::TimesOutside(const std::vector<bool>& marked) const {
  RunTimes times;
  for (size_t index = 0; index < runs_.size(); ++index) {
    double& sum = (index < after_runs_ ? times.after : times.before).emplace_back();
    for (const auto& [call, time_ns] : runs_[index].own_times)
      sum += marked[call] ? 0 : static_cast<double>(time_ns);
  }
  return times;
}

}  // namespace isoprof
