#include "profile/call_tree.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/flat_map.h"

namespace isoprof {
namespace {

// Nodes in the order in which they were made, under a node 0 that stands above the roots.
CallTree MergeStacks(const ProfileTables& tables, const std::vector<Cost>& by_stack,
                     const KeyOfFrame& key_of, Recursion recursion) {
  std::vector<bool> sampled(by_stack.size());
  for (size_t id = by_stack.size(); id-- > 1;) {
    if (sampled[id] || by_stack[id].samples > 0) {
      sampled[id] = true;
      sampled[tables.stacks[id].caller] = true;
    }
  }

  CallTree nodes(1);
  FlatMap<uint32_t> children;
  const auto child = [&](uint32_t parent, FrameKey key) {
    uint32_t& index = children[uint64_t{parent} << 32 | key];
    if (index == 0) {
      index = static_cast<uint32_t>(nodes.size());
      nodes.push_back({.key = key, .parent = parent});
    }
    return index;
  };

  struct Place {
    uint32_t node = 0;
    uint32_t repeats = 0;
  };
  std::vector<Place> places(by_stack.size());
  for (size_t id = 1; id < by_stack.size(); ++id) {
    if (!sampled[id]) continue;
    Place place = places[tables.stacks[id].caller];
    const std::vector<ProfileFrame>& frames = tables.locations[tables.stacks[id].location].frames;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      const FrameKey key = key_of(*frame);
      if (recursion == Recursion::kFolded && place.node != 0 && nodes[place.node].key == key) {
        nodes[place.node].repeats = std::max(nodes[place.node].repeats, ++place.repeats);
      } else {
        place = {child(place.node, key), 1};
      }
    }
    places[id] = place;
  }
  for (size_t id = 0; id < by_stack.size(); ++id) {
    if (by_stack[id].samples == 0) continue;
    const uint32_t node = places[id].node != 0 ? places[id].node : child(0, kNoStackKey);
    nodes[node].cost.Add(by_stack[id].samples, by_stack[id].self);
  }
  for (size_t index = nodes.size(); index-- > 1;) {
    nodes[nodes[index].parent].cost.total += nodes[index].cost.total;
  }
  return nodes;
}

}  // namespace

CallTree InDepthFirstOrder(const CallTree& nodes) {
  std::vector<uint32_t> sizes(nodes.size(), 1);
  for (size_t index = nodes.size(); index-- > 1;) sizes[nodes[index].parent] += sizes[index];

  // A parent was made before its children, so this order places it before them too.
  std::vector<uint32_t> order(nodes.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return std::tie(nodes[a].parent, nodes[b].cost.total, a) <
           std::tie(nodes[b].parent, nodes[a].cost.total, b);
  });

  CallTree tree(order.size());
  std::vector<uint32_t> position(nodes.size(), kNoParent);
  std::vector<uint32_t> next_child(nodes.size());
  for (const uint32_t index : order) {
    const uint32_t parent = nodes[index].parent;
    position[index] = next_child[parent];
    next_child[parent] += sizes[index];
    next_child[index] = position[index] + 1;
    tree[position[index]] = nodes[index];
    tree[position[index]].parent = position[parent];
  }
  return tree;
}

void Cost::Add(uint64_t count, int64_t weight) {
  samples += count;
  self += weight;
  total += weight;
}

Result<CallTree> BuildCallTree(const Profile& profile, const KeyOfFrame& key_of,
                               Recursion recursion,
                               const std::function<int64_t(const Sample&)>& weight_of) {
  std::vector<Cost> by_stack(profile.tables().stacks.size());
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    by_stack[sample.stack].Add(1, weight_of ? weight_of(sample) : sample.weight);
  }}));
  return TreeOfStacks(profile.tables(), by_stack, key_of, recursion);
}

CallTree TreeOfStacks(const ProfileTables& tables, const std::vector<Cost>& by_stack,
                      const KeyOfFrame& key_of, Recursion recursion) {
  return InDepthFirstOrder(MergeStacks(tables, by_stack, key_of, recursion));
}

std::vector<Cost> CostsByKey(const CallTree& tree) {
  size_t keys = 0;
  for (const CallNode& node : tree) keys = std::max(keys, size_t{node.key} + 1);
  std::vector<Cost> costs(keys);
  std::vector<uint32_t> times_on_path(keys);
  uint32_t last = kNoParent;
  for (uint32_t index = 0; index < tree.size(); last = index++) {
    const CallNode& node = tree[index];
    for (; last != node.parent; last = tree[last].parent) --times_on_path[tree[last].key];
    Cost& cost = costs[node.key];
    cost.samples += node.cost.samples;
    cost.self += node.cost.self;
    if (times_on_path[node.key]++ == 0) cost.total += node.cost.total;
  }
  return costs;
}

}  // namespace isoprof
