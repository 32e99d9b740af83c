#include "profile/function_times.h"

#include <algorithm>

namespace isoprof {

std::map<FunctionId, Cost> FunctionTimes(const ProfileTables& tables, const StackTimes& stacks) {
  std::map<FunctionId, Cost> costs;
  for (const auto& [stack, time_ns] : stacks) {
    if (stack == 0) continue;
    costs[LeafFunction(tables, stack)].self += time_ns;
    std::vector<FunctionId> functions = FunctionsOf(tables, stack);
    std::ranges::sort(functions);
    functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
    for (const FunctionId function : functions) costs[function].total += time_ns;
  }
  return costs;
}

std::vector<FunctionId> FunctionsOf(const ProfileTables& tables, StackId stack) {
  std::vector<FunctionId> functions;
  for (; stack != 0; stack = tables.stacks[stack].caller) {
    for (const ProfileFrame& frame : tables.locations[tables.stacks[stack].location].frames)
      functions.push_back(frame.function);
  }
  std::ranges::reverse(functions);
  return functions;
}

}  // namespace isoprof
