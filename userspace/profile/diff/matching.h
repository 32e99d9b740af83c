// Finds which functions of several runs are the same, although their addresses, folders, lines,
// library versions and JIT tiers may differ.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profile/diff/run.h"

namespace isoprof {

struct MatchedFunction : RunFunction {
  std::string place;    // its module or script, without folders or version
  bool lumped = false;  // all of a module's code without symbols, since the module was rebuilt
};

struct FunctionMatches {
  // Entry 0 stands for no stack. Each is described as the first run that has it does.
  std::vector<MatchedFunction> functions;
  // By run and by FunctionId, an index into `functions`.
  std::vector<std::vector<uint32_t>> of_run;
};

FunctionMatches MatchFunctions(std::span<const MeasuredRun* const> runs);

}  // namespace isoprof
