#include "profile/callers.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

namespace isoprof {
namespace {

// A leaf of the tree, and how far up its callers have been followed.
struct Climber {
  uint32_t leaf = 0;
  uint32_t at = 0;
};

// A node of the result that is not yet in it.
struct Branch {
  CallNode node;
  std::vector<Climber> climbers;

  bool operator<(const Branch& other) const {
    return std::tie(node.cost.total, other.node.parent, other.node.key) <
           std::tie(other.node.cost.total, node.parent, node.key);
  }
};

void AddBranches(const CallTree& tree, const std::vector<Climber>& climbers, uint32_t parent,
                 std::vector<Branch>& heap) {
  std::map<FrameKey, Branch> branches;
  for (const Climber& climber : climbers) {
    if (climber.at == kNoParent) continue;
    const CallNode& call = tree[climber.at];
    const Cost& own = tree[climber.leaf].cost;
    Branch& branch = branches[call.key];
    branch.node.key = call.key;
    branch.node.parent = parent;
    branch.node.repeats = std::max(branch.node.repeats, call.repeats);
    if (climber.at == climber.leaf) {
      branch.node.cost.Add(own.samples, own.self);
    } else {
      branch.node.cost.total += own.self;
    }
    branch.climbers.push_back({climber.leaf, call.parent});
  }
  for (auto& [key, branch] : branches) {
    heap.push_back(std::move(branch));
    std::push_heap(heap.begin(), heap.end());
  }
}

}  // namespace

CallTree InvertCallTree(const CallTree& tree, size_t most, const std::vector<bool>& roots) {
  std::vector<Climber> leaves;
  std::vector<uint32_t> root_above(tree.size(), kNoParent);
  for (uint32_t at = 0; at < tree.size(); ++at) {
    const CallNode& call = tree[at];
    if (call.key < roots.size() && roots[call.key]) {
      root_above[at] = at;
    } else if (call.parent != kNoParent) {
      root_above[at] = root_above[call.parent];
    }
    if (call.cost.samples != 0)
      leaves.push_back({at, root_above[at] == kNoParent ? at : root_above[at]});
  }
  CallTree nodes(1);
  std::vector<Branch> heap;
  AddBranches(tree, leaves, 0, heap);
  while (!heap.empty() && nodes.size() <= most) {
    std::pop_heap(heap.begin(), heap.end());
    const Branch heaviest = std::move(heap.back());
    heap.pop_back();
    nodes.push_back(heaviest.node);
    AddBranches(tree, heaviest.climbers, static_cast<uint32_t>(nodes.size() - 1), heap);
  }
  return InDepthFirstOrder(nodes);
}

}  // namespace isoprof
