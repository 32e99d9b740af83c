// Finds which functions of two profiles are the same, although their addresses, folders, lines,
// library versions and JIT tiers may differ.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace isoprof {

struct MatchedFunction {
  std::string name;
  std::string place;
  FrameKind kind = FrameKind::kMarker;
  bool lumped = false;  // all of a module's code without symbols, since the module was rebuilt
};

struct FunctionMatches {
  std::vector<MatchedFunction> functions;  // entry 0 stands for no stack
  // By FunctionId, an index into `functions`.
  std::vector<uint32_t> of_before;
  std::vector<uint32_t> of_after;
};

FunctionMatches MatchFunctions(const ProfileTables& before, const ProfileTables& after);

}  // namespace isoprof
