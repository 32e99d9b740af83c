// Makes one stack of a capture: its native frames, unwound, with the interpreter's between them,
// and its kernel frames.
#pragma once

#include <cstdint>
#include <vector>

#include "base/flat_map.h"
#include "model/capture.h"
#include "recorder/processes.h"
#include "recorder/runtime_targets.h"
#include "recorder/symbolizer.h"
#include "recorder/tables.h"
#include "recorder/vm_names.h"
#include "unwind/unwinder.h"

namespace isoprof {

class StackBuilder {
 public:
  struct Built {
    StackId stack;
    bool truncated;
  };

  StackBuilder(Tables& tables, Symbolizer& symbolizer, RuntimeTargets& runtimes)
      : tables_(tables), symbolizer_(symbolizer), runtimes_(runtimes) {}

  void SetMaxDepth(uint32_t max_depth) { room_.resize(max_depth); }
  // `vm` is null for a process without a region.
  Built Build(const Capture& capture, TargetProcess& process, VmNames* vm);
  void Forget();

 private:
  struct Node {
    LocationId location;
    StackId stack;
  };

  void AddKernelFrames(const Capture& capture);
  UnwindEnd AddUserFrames(const Capture& capture, TargetProcess& process, VmNames* vm);
  LocationId LocationOf(const UnwoundFrame& frame, const Capture& capture, TargetProcess& process);
  StackId Intern();

  Tables& tables_;
  Symbolizer& symbolizer_;
  RuntimeTargets& runtimes_;
  std::vector<UnwoundFrame> room_;
  std::vector<uint64_t> anchors_;
  std::vector<LocationId> locations_;  // the leaf first
  std::vector<Node> previous_;         // the last stack, the root first: most of it comes again
  FlatMap<LocationId> kernel_locations_;
};

}  // namespace isoprof
