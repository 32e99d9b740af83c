#include "export/shared/frame_tree.h"

#include <utility>

namespace isoprof {
namespace {

uint64_t Key(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace

FrameTree::FrameTree(const ProfileTables& tables, std::vector<Label> labels)
    : tables_(tables), labels_(std::move(labels)) {}

FrameTree::NodeId FrameTree::Add(Node node) {
  nodes_.push_back(node);
  return next_id() - 1;
}

FrameTree::NodeId FrameTree::Child(NodeId parent, Label label) {
  NodeId& child = children_[Key(parent, label)];
  if (child == 0) child = Add({parent, label});
  return child;
}

FrameTree::NodeId FrameTree::Descend(NodeId base, StackId stack) {
  NodeId leaf = base;
  for (; stack != 0; stack = tables_.stacks[stack].caller) {
    if (const NodeId known = leaves_.At(base, stack)) {
      leaf = known;
      break;
    }
    unseen_.push_back(stack);
  }
  for (; !unseen_.empty(); unseen_.pop_back()) {
    const auto& frames = tables_.locations[tables_.stacks[unseen_.back()].location].frames;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      leaf = Child(leaf, labels_[frame->function]);
    }
    leaves_.At(base, unseen_.back()) = leaf;
  }
  return leaf;
}

}  // namespace isoprof
