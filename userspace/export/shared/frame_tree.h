// Numbers the paths of frames that a format shows. A Profile's stacks are paths of code addresses;
// here inlined calls are spelled out, and frames with equal labels under one parent are one node.
#pragma once

#include <cstdint>
#include <vector>

#include "base/flat_map.h"
#include "export/shared/pair_map.h"
#include "profile/profile.h"

namespace isoprof {

// The name of the only frame of a sample that has no stack.
constexpr std::string_view kUnknownFrame = "[unknown]";

// Nodes count from 1 in the order in which they are made, so a parent precedes its children.
class FrameTree {
 public:
  using NodeId = uint32_t;
  using Label = uint32_t;  // means what the format wants it to
  struct Node {
    NodeId parent = 0;  // 0 for a root
    Label label = 0;
  };

  // `labels` has the label of each function.
  FrameTree(const ProfileTables& tables, std::vector<Label> labels);

  NodeId AddRoot() { return Add({}); }
  NodeId Child(NodeId parent, Label label);
  // The leaf of `stack` when it stands under `base`.
  NodeId Descend(NodeId base, StackId stack);

  const Node& node(NodeId id) const { return nodes_[id]; }
  NodeId next_id() const { return static_cast<NodeId>(nodes_.size()); }

 private:
  NodeId Add(Node node);

  const ProfileTables& tables_;
  std::vector<Label> labels_;
  std::vector<Node> nodes_ = std::vector<Node>(1);
  FlatMap<NodeId> children_;  // by parent and label
  PairMap leaves_;            // by base and stack
  std::vector<StackId> unseen_;
};

}  // namespace isoprof
