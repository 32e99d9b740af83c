// Turns a call tree upside down: its roots become the functions that took time themselves, each
// above its callers.
#pragma once

#include <cstddef>
#include <vector>

#include "profile/call_tree.h"

namespace isoprof {

// The whole result may be far larger than `tree`, as no two leaves share their callers in it. So it
// has only the heaviest `most` nodes. A node's total is the time of its root under that path.
// A stack that has a key which `roots` marks starts at the deepest of those instead.
CallTree InvertCallTree(const CallTree& tree, size_t most, const std::vector<bool>& roots = {});

}  // namespace isoprof
