#include "export/shared/sample_tree.h"

#include <numeric>

#include "base/units.h"

namespace isoprof {
namespace {

std::vector<FrameTree::Label> FunctionIds(const Profile& profile) {
  std::vector<FrameTree::Label> ids(profile.tables().functions.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

}  // namespace

SampleTree::SampleTree(const Profile& profile, const Tracks& tracks, bool name_isolates,
                       NodeId max_nodes)
    : FrameTree(profile.tables(), FunctionIds(profile)),
      profile_(profile),
      tracks_(tracks),
      name_isolates_(name_isolates),
      max_nodes_(max_nodes) {}

SampleTree::NodeId SampleTree::Leaf(NodeId root, const Sample& sample) {
  if (next_id() > max_nodes_) return Mark(root, Marker::kUnknown);
  NodeId base = root;
  if (name_isolates_ && sample.isolate != 0) base = Mark(base, Marker::kIsolate, sample.isolate);
  if (sample.user_tag != 0) base = Mark(base, Marker::kUserTag, sample.user_tag);
  if (sample.vm_tag != 0) base = Mark(base, Marker::kVmTag, sample.vm_tag);
  NodeId leaf = Descend(base, sample.stack);
  if (leaf == base) leaf = Mark(base, Marker::kUnknown);
  if (sample.state == ThreadState::kRunning) return leaf;
  return Mark(leaf, Marker::kState, static_cast<uint32_t>(sample.state));
}

Status SampleTree::CheckSize() const {
  if (next_id() <= max_nodes_) return {};
  return Error{"cannot write the trace: its stacks have more than the limit of " +
               FormatCount(max_nodes_) +
               " frames; export a .pb.gz, or a part of it with --from and --to"};
}

const std::string* SampleTree::MarkerName(Label label) const {
  const size_t functions = profile_.tables().functions.size();
  return label < functions ? nullptr : &marker_names_[label - functions];
}

SampleTree::NodeId SampleTree::Mark(NodeId parent, Marker marker, uint32_t value) {
  Label& label = marker_labels_[static_cast<uint64_t>(marker) << 32 | value];
  if (label == 0) {
    label = static_cast<uint32_t>(profile_.tables().functions.size() + marker_names_.size());
    marker_names_.push_back(Describe(marker, value));
  }
  return Child(parent, label);
}

std::string SampleTree::Describe(Marker marker, uint32_t value) const {
  switch (marker) {
    case Marker::kIsolate:
      return "[isolate: " + tracks_.IsolateName(value) + "]";
    case Marker::kUserTag:
      return "[user tag: " + profile_.String(value) + "]";
    case Marker::kVmTag:
      return "[VM tag: " + profile_.String(value) + "]";
    case Marker::kState:
      return static_cast<ThreadState>(value) == ThreadState::kBlocked ? "[blocked]"
                                                                      : "[waiting for CPU]";
    case Marker::kIdle:
      return "(idle)";
    case Marker::kLost:
      return std::string(kLostFrame);
    case Marker::kUnknown:
      break;
  }
  return std::string(kUnknownFrame);
}

}  // namespace isoprof
