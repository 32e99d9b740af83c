// The samples of a profile merged into one top-down tree, and the sums that follow from it. Nothing
// here recurses, so a stack may be of any depth.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

struct Cost {
  int64_t self = 0;
  int64_t total = 0;
  uint64_t samples = 0;  // those of self

  void Add(uint64_t count, int64_t weight);
};

// Frames with the same key are the same thing: a function, say, or a line.
using FrameKey = uint32_t;
using KeyOfFrame = std::function<FrameKey(const ProfileFrame&)>;
// The key of the root that holds samples without a stack. No frame may have it.
constexpr FrameKey kNoStackKey = 0;

constexpr uint32_t kNoParent = ~uint32_t{0};

struct CallNode {
  FrameKey key = 0;
  uint32_t parent = kNoParent;
  uint32_t repeats = 1;  // the most frames in a row that were folded into this node
  Cost cost;
};

// Depth first, so a node follows its parent; the heaviest of siblings comes first.
using CallTree = std::vector<CallNode>;

// Takes nodes that each follow their parent, under a node 0 that stands above the roots.
CallTree InDepthFirstOrder(const CallTree& nodes);

// kFolded makes one node of a frame and its direct calls to itself.
enum class Recursion : uint8_t { kExact, kFolded };

// An inlined call is a node like any other. `weight_of` takes the place of the samples' own
// weights.
Result<CallTree> BuildCallTree(const Profile& profile, const KeyOfFrame& key_of,
                               Recursion recursion,
                               const std::function<int64_t(const Sample&)>& weight_of = nullptr);

// The same for costs that are indexed by stack.
CallTree TreeOfStacks(const ProfileTables& tables, const std::vector<Cost>& by_stack,
                      const KeyOfFrame& key_of, Recursion recursion);

// Indexed by key. A sample counts once in a total, however often its stack holds the key.
std::vector<Cost> CostsByKey(const CallTree& tree);

}  // namespace isoprof
