// Makes one stack of a capture: its native frames, with the script's between them, and its kernel
// frames.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "recorder/symbolizer.h"
#include "runtimes/vm_reader.h"
#include "unwind/unwinder.h"

namespace isoprof {

class StackBuilder {
 public:
  using Readers = std::span<const std::unique_ptr<VmReader>>;
  struct Built {
    StackId stack;
    bool truncated;
  };

  StackBuilder(Tables& tables, Symbolizer& symbolizer) : tables_(tables), symbolizer_(symbolizer) {}

  void SetMaxDepth(uint32_t max_depth) { room_.resize(max_depth); }

  // This step defines nothing, so it can be taken again once more is known. Its result is valid
  // until the next call.
  Unwound Unwind(const Capture& capture, CodeMap& code);
  // Also lets the readers describe `sample`.
  Built Build(const Capture& capture, const Unwound& unwound, CodeMap& code, Readers readers,
              Sample& sample);

 private:
  struct Node {
    LocationId location;
    StackId stack;
  };

  void MergeScriptFrames(const UnwoundCapture& unwound, size_t first);
  UnwindEnd AddUserFrames(const UnwoundCapture& unwound, UnwindEnd end, Readers readers);
  LocationId LocationOf(const UnwoundFrame& frame, Readers readers);
  LocationId Unknown() { return tables_.NamedLocation(FrameKind::kNative, "[unknown]", false); }
  StackId Intern();

  Tables& tables_;
  Symbolizer& symbolizer_;
  std::vector<UnwoundFrame> room_;
  std::vector<ScriptFrame> script_frames_;
  std::vector<LocationId> locations_;  // the leaf first
  // The last stack, the root first: most of it comes again.
  PerGeneration<std::vector<Node>> previous_;
};

}  // namespace isoprof
