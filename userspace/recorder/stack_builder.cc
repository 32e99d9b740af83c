#include "recorder/stack_builder.h"

#include <algorithm>

#include "compat/compiler.h"

namespace isoprof {

StackBuilder::Built StackBuilder::Build(const Capture& capture, TargetProcess& process,
                                        VmNames* vm) {
  // Another CPU wrote the copy, and each frame's load waits for the one before it. CPUs fetch lines
  // in pairs.
  for (size_t at = 0; at < std::min<size_t>(capture.stack.size(), 8192); at += 128)
    ISOPROF_PREFETCH(&capture.stack[at]);
  locations_.clear();
  AddKernelFrames(capture);
  UnwindEnd end = UnwindEnd::kRoot;
  if (!capture.Has(ISOPROF_CAPTURE_NO_USER_STACK)) end = AddUserFrames(capture, process, vm);
  if (end != UnwindEnd::kRoot) {
    tables_.Tally(TallyOf(end));
    locations_.push_back(tables_.NamedLocation(FrameKind::kMarker, kTruncatedFrame, false));
  }
  if (end == UnwindEnd::kForeignCpu) {
    // A handler that was built without a port reads no registers at all.
    tables_.Note(capture.header.pc == 0
                     ? "isoprof has no port to this CPU, so samples have no native frames"
                     : process.name + " is a 32-bit program, so its native frames are missing");
  }
  if (locations_.empty())
    locations_.push_back(tables_.NamedLocation(FrameKind::kKernel, "[kernel]", false));
  return {Intern(), end != UnwindEnd::kRoot};
}

void StackBuilder::AddKernelFrames(const Capture& capture) {
  for (size_t i = 0; i < capture.kernel_frames.size(); ++i) {
    const uint64_t address = capture.kernel_frames[i] - (i == 0 ? 0 : 1);
    if (address == FlatMap<LocationId>::kNoKey) break;
    LocationId& location = kernel_locations_[address];
    if (location == 0) location = symbolizer_.AddKernel(address);
    locations_.push_back(location);
  }
}

UnwindEnd StackBuilder::AddUserFrames(const Capture& capture, TargetProcess& process, VmNames* vm) {
  const auto time_ns = static_cast<int64_t>(capture.header.time_ns);
  process.code.generated().AdvanceTo(time_ns);
  if (RuntimeTarget* target = runtimes_.Find(process.pid))
    target->logs().current().AdvanceTo(time_ns);
  const auto [frames, end] = Unwind(capture, process.code, room_);
  const size_t limit = locations_.size() + room_.size();
  if (capture.Has(ISOPROF_CAPTURE_FRAMES_CUT)) {
    locations_.push_back(
        tables_.NamedLocation(FrameKind::kInterpreted, "[too many frames]", false));
  }

  // An interpreter frame goes just inside the native frame that holds its anchor. One whose anchor
  // is on some other stack goes with the frame that called it, or else at the leaf.
  const auto interpreted =
      capture.interpreter_frames.first(vm ? capture.interpreter_frames.size() : 0);
  const uint64_t bottom = frames.empty() ? 0 : frames.front().sp;
  const uint64_t top = capture.header.stack_address + capture.stack.size();
  const bool was_cut = capture.Has(ISOPROF_CAPTURE_CAPPED | ISOPROF_CAPTURE_SHORTENED);
  anchors_.clear();
  for (const isoprof_interpreter_frame& frame : interpreted) {
    const uint64_t anchor = frame.anchor;
    const bool is_here = anchor >= bottom && (anchor < top || was_cut);
    anchors_.push_back(is_here ? anchor : anchors_.empty() ? 0 : anchors_.back());
  }
  size_t left = interpreted.size();
  const auto add_below = [&](uint64_t address) {
    for (; left > 0 && anchors_[left - 1] <= address; --left) {
      locations_.push_back(
          vm->InterpreterFrame(interpreted[left - 1].name, interpreted[left - 1].line));
    }
  };
  for (size_t i = 0; i < frames.size(); ++i) {
    add_below(i + 1 < frames.size()     ? frames[i + 1].sp - 1
              : end == UnwindEnd::kRoot ? UINT64_MAX
                                        : frames[i].sp);
    locations_.push_back(LocationOf(frames[i], capture, process));
  }
  add_below(UINT64_MAX);
  if (locations_.size() <= limit) return end;
  locations_.resize(limit);
  return UnwindEnd::kDepthLimit;
}

LocationId StackBuilder::LocationOf(const UnwoundFrame& frame, const Capture& capture,
                                    TargetProcess& process) {
  if (JitCode::Function* function = process.code.generated().Find(frame.address)) {
    if (!tables_.IsCurrent(function->location)) {
      function->location =
          tables_.Cache(tables_.NamedLocation(FrameKind::kJit, function->name, true));
    }
    return function->location.id;
  }
  if (frame.location != 0) return frame.location;
  const auto time_ns = static_cast<int64_t>(capture.header.time_ns);
  RuntimeTarget& target = runtimes_.Get(process);
  target.logs().current().AdvanceTo(time_ns);
  target.OnThreadInGeneratedCode(capture.header.tid);
  return target.logs().LocationOf(frame.address, time_ns);
}

StackId StackBuilder::Intern() {
  const size_t count = locations_.size();
  size_t depth = 0;
  while (depth < count && depth < previous_.size() &&
         previous_[depth].location == locations_[count - 1 - depth])
    ++depth;
  previous_.resize(depth);
  for (; depth < count; ++depth) {
    const LocationId location = locations_[count - 1 - depth];
    previous_.push_back(
        {location, tables_.Stack(depth == 0 ? 0 : previous_.back().stack, location)});
  }
  return previous_.back().stack;
}

void StackBuilder::Forget() {
  previous_.clear();
  kernel_locations_.Clear();
}

}  // namespace isoprof
