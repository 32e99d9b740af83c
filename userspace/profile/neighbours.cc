#include "profile/neighbours.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace isoprof {
namespace {

// A function, or a file and line of the one that is asked about.
using Neighbour = std::tuple<FunctionId, StringId, uint32_t>;

std::optional<Neighbour> NeighbourIn(const ProfileTables& tables, StackId stack,
                                     FunctionId function, Neighbours which) {
  FunctionId callee = 0;
  bool has_passed = false;
  for (; stack != 0; stack = tables.stacks[stack].caller) {
    for (const ProfileFrame& frame : tables.locations[tables.stacks[stack].location].frames) {
      if (frame.function != function) {
        if (has_passed) return Neighbour(frame.function, 0, 0);
        callee = frame.function;
      } else if (which == Neighbours::kCallees) {
        return callee != 0 ? Neighbour(callee, 0, 0) : Neighbour(function, frame.file, frame.line);
      } else {
        has_passed = true;
      }
    }
  }
  return has_passed ? std::optional(Neighbour()) : std::nullopt;
}

}  // namespace

Result<std::vector<SummaryRow>> SummarizeNeighbours(const Profile& profile, FunctionId function,
                                                    Neighbours which) {
  const ProfileTables& tables = profile.tables();
  std::map<StackId, Cost> stacks;
  ISOPROF_TRY(profile.Walk(
      {.sample = [&](const Sample& sample) { stacks[sample.stack].Add(1, sample.weight); }}));
  std::map<Neighbour, Cost> costs;
  for (const auto& [stack, cost] : stacks) {
    if (const std::optional<Neighbour> neighbour = NeighbourIn(tables, stack, function, which))
      costs[*neighbour].Add(cost.samples, cost.self);
  }
  std::vector<SummaryRow> rows;
  for (const auto& [neighbour, cost] : costs) {
    const auto& [id, file, line] = neighbour;
    CodeName code = id != 0 ? NameOfFunction(tables, id) : CodeName{"[root]"};
    if (id == function) {
      code.line = line;
      if (line != 0) code.file = tables.strings[file];
    }
    rows.push_back({.name = id == function ? "[itself]" : std::string(code.function),
                    .cost = cost,
                    .code = code});
  }
  std::stable_sort(rows.begin(), rows.end(), [](const SummaryRow& a, const SummaryRow& b) {
    return a.cost.self > b.cost.self;
  });
  return rows;
}

}  // namespace isoprof
