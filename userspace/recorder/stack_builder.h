// Makes one stack of a capture: its user frames, unwound, and its kernel frames.
#pragma once

#include <cstdint>
#include <vector>

#include "base/flat_map.h"
#include "model/capture.h"
#include "recorder/processes.h"
#include "recorder/symbolizer.h"
#include "recorder/tables.h"
#include "unwind/unwinder.h"

namespace isoprof {

class StackBuilder {
 public:
  struct Built {
    StackId stack;
    bool truncated;
  };

  StackBuilder(Tables& tables, Symbolizer& symbolizer) : tables_(tables), symbolizer_(symbolizer) {}

  void SetMaxDepth(uint32_t max_depth) { room_.resize(max_depth); }
  Built Build(const Capture& capture, TargetProcess& process);
  void Forget();

 private:
  struct Node {
    LocationId location;
    StackId stack;
  };

  void AddKernelFrames(const Capture& capture);
  UnwindEnd AddUserFrames(const Capture& capture, TargetProcess& process);
  StackId Intern();

  Tables& tables_;
  Symbolizer& symbolizer_;
  std::vector<UnwoundFrame> room_;
  std::vector<LocationId> locations_;  // the leaf first
  std::vector<Node> previous_;         // the last stack, the root first: most of it comes again
  FlatMap<LocationId> kernel_locations_;
};

}  // namespace isoprof
