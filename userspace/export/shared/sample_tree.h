// The stacks of samples for formats that have no labels: a sample's tags stand as frames under the
// root, and its thread's state as a frame on the leaf.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/flat_map.h"
#include "export/shared/frame_tree.h"
#include "export/shared/tracks.h"
#include "profile/profile.h"

namespace isoprof {

// A label is a function's id or, past those, a marker's number.
class SampleTree : public FrameTree {
 public:
  enum class Marker : uint8_t { kIsolate, kUserTag, kVmTag, kState, kIdle, kLost, kUnknown };

  // About 1 GiB. Every track and tag has a copy of its stacks, so a small profile can have more.
  static constexpr NodeId kMaxNodes = 16'000'000;

  // With `name_isolates`, a sample's isolate is a frame too.
  SampleTree(const Profile& profile, const Tracks& tracks, bool name_isolates,
             NodeId max_nodes = kMaxNodes);

  // Never `root` itself.
  NodeId Leaf(NodeId root, const Sample& sample);
  NodeId Mark(NodeId parent, Marker marker, uint32_t value = 0);

  // Null unless the label is a marker's.
  const std::string* MarkerName(Label label) const;
  // Fails once the tree is past its limit. From then on it leaves stacks out.
  Status CheckSize() const;

 private:
  std::string Describe(Marker marker, uint32_t value) const;

  const Profile& profile_;
  const Tracks& tracks_;
  const bool name_isolates_;
  const NodeId max_nodes_;
  FlatMap<Label> marker_labels_;
  std::vector<std::string> marker_names_;
};

}  // namespace isoprof
