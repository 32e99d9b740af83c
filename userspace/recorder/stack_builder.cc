#include "recorder/stack_builder.h"

#include <algorithm>

#include "compat/compiler.h"

namespace isoprof {
namespace {

// The stack may switch between the two frames, or the anchor may lie on another one.
bool MayHold(const UnwoundFrame& frame, const UnwoundFrame& caller, uint64_t anchor) {
  constexpr uint64_t kLargestFrame = 64 << 20;
  return (caller.sp - frame.sp < kLargestFrame &&
          (anchor >= frame.sp || frame.sp - anchor < kLargestFrame));
}

}  // namespace

Unwound StackBuilder::Unwind(const Capture& capture, CodeMap& code) {
  if (capture.Has(ISOPROF_CAPTURE_NO_USER_STACK)) return {{}, UnwindEnd::kRoot};
  // Another CPU wrote the copy, and each frame's load waits for the one before it. CPUs fetch lines
  // in pairs.
  for (size_t at = 0; at < std::min<size_t>(capture.stack.size(), 8192); at += 128)
    ISOPROF_PREFETCH(&capture.stack[at]);
  return isoprof::Unwind(capture, code, room_);
}

StackBuilder::Built StackBuilder::Build(const Capture& capture, const Unwound& unwound,
                                        CodeMap& code, Readers readers, Sample& sample) {
  const UnwoundCapture whole{capture, unwound.frames, code, unwound.end == UnwindEnd::kRoot};
  script_frames_.clear();
  for (const auto& reader : readers) {
    const size_t earlier = script_frames_.size();
    reader->Describe(whole, sample, script_frames_);
    MergeScriptFrames(whole, earlier);
  }
  const bool is_script_cut = std::erase_if(script_frames_, [](const ScriptFrame& frame) {
                               return frame.location == 0;
                             }) != 0;
  locations_.clear();
  for (size_t i = 0; i < capture.kernel_frames.size(); ++i) {
    const uint64_t address = capture.kernel_frames[i] - (i == 0 ? 0 : 1);
    if (address == FlatMap<LocationId>::kNoKey) break;
    locations_.push_back(symbolizer_.KernelLocationOf(address));
  }
  UnwindEnd end = UnwindEnd::kRoot;
  if (!capture.Has(ISOPROF_CAPTURE_NO_USER_STACK)) end = AddUserFrames(whole, unwound.end, readers);
  if (end == UnwindEnd::kRoot && is_script_cut) end = UnwindEnd::kScriptCut;
  if (end != UnwindEnd::kRoot) {
    if (!capture.wake) tables_.Tally(TallyOf(end));
    locations_.push_back(tables_.NamedLocation(FrameKind::kMarker, kTruncatedFrame, false));
  }
  if (locations_.empty())
    locations_.push_back(tables_.NamedLocation(FrameKind::kKernel, "[kernel]", false));
  return {Intern(), end != UnwindEnd::kRoot};
}

// A script frame goes just inside the native frame that holds its anchor. One whose anchor is on
// some other stack goes with the frame that called it, or else at the leaf. Those from `first` on
// are one reader's.
void StackBuilder::MergeScriptFrames(const UnwoundCapture& unwound, size_t first) {
  if (first == script_frames_.size()) return;
  const Capture& capture = unwound.capture;
  const uint64_t bottom = unwound.frames.empty() ? 0 : unwound.frames.front().sp;
  const uint64_t top = capture.header.stack_address + capture.stack.size();
  const bool was_cut = capture.Has(ISOPROF_CAPTURE_CAPPED | ISOPROF_CAPTURE_SHORTENED);
  const bool has_other_stacks = !unwound.frames.empty() &&
                                std::ranges::any_of(unwound.frames, [&](const UnwoundFrame& frame) {
                                  return frame.sp < bottom || frame.sp > top;
                                });
  uint64_t callers_anchor = 0;
  for (ScriptFrame& frame : std::span(script_frames_).subspan(first)) {
    const bool is_here = (frame.anchor >= bottom && (frame.anchor < top || was_cut)) ||
                         frame.anchor == ScriptFrame::kAtRoot ||
                         (has_other_stacks && capture.CopyAround(frame.anchor));
    callers_anchor = frame.anchor = is_here ? frame.anchor : callers_anchor;
  }
  if (first != 0) std::ranges::stable_sort(script_frames_, std::greater(), &ScriptFrame::anchor);
}

UnwindEnd StackBuilder::AddUserFrames(const UnwoundCapture& unwound, UnwindEnd end,
                                      Readers readers) {
  const Capture& capture = unwound.capture;
  const std::span<const UnwoundFrame> frames = unwound.frames;
  const size_t limit = locations_.size() + room_.size();
  if (capture.Has(ISOPROF_CAPTURE_FRAMES_CUT)) {
    locations_.push_back(
        tables_.NamedLocation(FrameKind::kInterpreted, "[too many frames]", false));
  }

  size_t left = script_frames_.size();
  const auto add_below = [&](uint64_t address) {
    for (; left > 0 && script_frames_[left - 1].anchor <= address; --left)
      locations_.push_back(script_frames_[left - 1].location);
  };

  if (frames.empty() && end == UnwindEnd::kChangesLost) locations_.push_back(Unknown());
  add_below(0);
  for (size_t i = 0; i < frames.size(); ++i) {
    const bool is_last = i + 1 == frames.size();
    if (is_last) {
      add_below(end == UnwindEnd::kRoot ? ScriptFrame::kAtRoot - 1 : frames[i].sp);
    } else if (left > 0 && MayHold(frames[i], frames[i + 1], script_frames_[left - 1].anchor)) {
      add_below(frames[i + 1].sp - 1);
    }
    const bool is_unread = is_last && end == UnwindEnd::kNotLoaded;
    const auto replaces = [&](const auto& reader) {
      return reader->Replace(unwound, i, locations_);
    };
    if (is_unread || std::none_of(readers.begin(), readers.end(), replaces))
      locations_.push_back(is_unread ? Unknown() : LocationOf(frames[i], readers));
  }
  add_below(UINT64_MAX);
  if (locations_.size() <= limit) return end;
  locations_.resize(limit);
  return UnwindEnd::kDepthLimit;
}

LocationId StackBuilder::LocationOf(const UnwoundFrame& frame, Readers readers) {
  for (const auto& reader : readers) {
    if (const LocationId location = reader->LocationOf(frame.address, frame.place != nullptr))
      return location;
  }
  return frame.place ? symbolizer_.LocationOf(*frame.place)
                     : tables_.NamedLocation(FrameKind::kJit, "[unknown]", false);
}

StackId StackBuilder::Intern() {
  std::vector<Node>& previous = previous_.In(tables_);
  const size_t count = locations_.size();
  size_t depth = 0;
  while (depth < count && depth < previous.size() &&
         previous[depth].location == locations_[count - 1 - depth])
    ++depth;
  previous.resize(depth);
  for (; depth < count; ++depth) {
    const LocationId location = locations_[count - 1 - depth];
    previous.push_back({location, tables_.Stack(depth == 0 ? 0 : previous.back().stack, location)});
  }
  return previous.back().stack;
}

}  // namespace isoprof
