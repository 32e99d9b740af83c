// Turns the times of a few stacks into those of their functions, at a cost that does not depend on
// the size of the profile.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "profile/call_tree.h"
#include "profile/profile.h"

namespace isoprof {

using StackTimes = std::map<StackId, int64_t>;

// A stack counts once in a total, however often it holds the function. `samples` is not set.
std::map<FunctionId, Cost> FunctionTimes(const ProfileTables& tables, const StackTimes& stacks);

// The root first, with inlined calls spelled out.
std::vector<FunctionId> FunctionsOf(const ProfileTables& tables, StackId stack);

}  // namespace isoprof
