#include "recorder/stack_builder.h"

namespace isoprof {

StackBuilder::Built StackBuilder::Build(const Capture& capture, TargetProcess& process) {
  locations_.clear();
  AddKernelFrames(capture);
  UnwindEnd end = UnwindEnd::kRoot;
  if (!capture.Has(ISOPROF_CAPTURE_NO_USER_STACK)) end = AddUserFrames(capture, process);
  if (end != UnwindEnd::kRoot) {
    tables_.Tally(TallyOf(end));
    locations_.push_back(tables_.NamedLocation(FrameKind::kMarker, kTruncatedFrame, false));
  }
  if (end == UnwindEnd::kForeignCpu) {
    tables_.Note(
        process.name +
        " is 32-bit or for a CPU that isoprof cannot unwind, so its native frames are missing");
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

UnwindEnd StackBuilder::AddUserFrames(const Capture& capture, TargetProcess& process) {
  const Unwound unwound = Unwind(capture, process.code, room_);
  for (const UnwoundFrame& frame : unwound.frames) {
    locations_.push_back(frame.location != 0
                             ? frame.location
                             : tables_.NamedLocation(FrameKind::kJit, "[unknown]", false));
  }
  return unwound.end;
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
