// Gives the frames of an interpreter their places among the native ones.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtimes/vm_reader.h"

namespace isoprof {

// A frame on its way into a stack.
struct ScriptCall {
  LocationId location = 0;  // 0 if it is not shown
  bool is_entry = false;    // native code has called it, so it is the oldest frame of a run
};

// Adds a chain's calls, which are given with the leaf first. So are the `anchors`, one in the
// native frame of each run. A run may have just begun or ended, so their numbers can differ. Then
// the last `surplus` runs share the last anchor, and the rest are paired from the root; without
// a `surplus` they are paired from the leaf.
void AddCalls(std::span<const ScriptCall> calls, std::span<const uint64_t> anchors,
              std::optional<size_t> surplus, std::vector<ScriptFrame>& frames);

}  // namespace isoprof
