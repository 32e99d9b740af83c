// Samples as Perfetto's PerfSample packets, with interned stacks.
//
// Perfetto's flame graphs count samples, which have no weights. In CPU mode a sample is written
// once, and its weight advances its CPU's counter. In wall mode one sample may stand for a long
// wait, and with another event for a huge page or a large block. So there, a track gets a sample
// for each period of its weight.
#pragma once

#include <cstdint>
#include <vector>

#include "base/flat_map.h"
#include "export/perfetto/perfetto_output.h"
#include "export/shared/sample_tree.h"
#include "export/shared/tracks.h"
#include "profile/profile.h"

namespace isoprof {

// The sampling period, or a longer one if waits would otherwise make millions of samples.
int64_t PerfettoPeriod(const Profile& profile);

class PerfettoSamples {
 public:
  // With `name_isolates`, a sample's isolate is a frame too.
  PerfettoSamples(const Profile& profile, const Tracks& tracks, bool name_isolates,
                  PerfettoOutput& out);

  // In time order.
  void Add(const Track& track, const Sample& sample);
  void Add(const Loss& loss);
  Status CheckSize() const { return tree_.CheckSize(); }

 private:
  void Write(const Track& track, const Sample& sample, int64_t time_ns, int64_t count);
  uint64_t InternStack(const Sample& sample);
  uint64_t InternFrame(FrameTree::Label label);
  uint64_t InternMapping(ModuleId id);

  const Profile& profile_;
  const int64_t period_;
  PerfettoOutput& out_;
  SampleTree tree_;
  const FrameTree::NodeId root_;
  std::vector<uint64_t> addresses_;  // by function, one within it
  FlatMap<int64_t> counts_;          // by CPU
  FlatMap<int64_t> weights_;         // by track
};

}  // namespace isoprof
