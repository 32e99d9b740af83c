// Samples as V8's Profile and ProfileChunk events, the one form that every viewer reads.
//
// That form has no weights, so ChromeLayout spaces the samples, and an (idle) sample fills each
// gap. Nor has it labels, so tags and thread states become frames.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "export/chrome/chrome_layout.h"
#include "export/chrome/chrome_output.h"
#include "export/shared/sample_tree.h"
#include "export/shared/tracks.h"
#include "profile/profile.h"

namespace isoprof {

class ChromeSamples {
 public:
  // With `name_isolates`, a sample's isolate is a frame too.
  ChromeSamples(const Profile& profile, const Tracks& tracks, bool name_isolates,
                ChromeOutput& out);

  // In time order.
  void Add(const Track& track, const Sample& sample);
  void Add(const Track& track, const Loss& loss);
  void AddSpan(const Track& track, const Event& span);

  // Ends the track's profile. Returns where its last sample ends, or 0 if it has none.
  int64_t Finish(const Track& track);
  // Weight that the finished tracks had no room for.
  int64_t undrawn_ns() const { return undrawn_ns_; }
  Status CheckSize() const { return tree_.CheckSize(); }

 private:
  using NodeId = FrameTree::NodeId;
  using Marker = SampleTree::Marker;

  // One track's profile, with the chunk that is being gathered.
  struct Lane {
    NodeId root = 0;
    ChromeLayout layout;
    int64_t last_us = 0;            // where the last sample starts; 0 before the first
    std::vector<NodeId> new_nodes;  // that are not in `nodes` yet
    // The items of three JSON lists.
    std::string nodes;
    std::string samples;
    std::string deltas;
  };

  Lane& LaneOf(const Track& track);
  NodeId Root(const Track& track);
  void Place(const Track& track, NodeId node, int64_t time_ns, int64_t begin_ns, int64_t weight);
  void AppendPlaced(const Track& track);
  void Append(const Track& track, NodeId node, int64_t time_ns);
  void ClaimNewNodes(Lane& lane);
  void AppendNode(Lane& lane, NodeId id);
  void WriteChunk(const Track& track);
  JsonWriter& BeginEvent(std::string_view name, const Track& track, int64_t time_ns);

  const Profile& profile_;
  ChromeOutput& out_;
  SampleTree tree_;
  NodeId next_unclaimed_;
  std::vector<Lane> lanes_;
  std::vector<ChromeLayout::Placed> placed_;
  int64_t undrawn_ns_ = 0;
};

}  // namespace isoprof
