// The JIT's frames in one capture of an x86-64 thread. They keep a frame pointer, and each has its
// Code just below that. Only the leaf may have no frame.
#pragma once

#include <optional>
#include <span>

#include "runtimes/dart/code.h"
#include "runtimes/survey/survey.h"

namespace isoprof::dart {

class DartStack {
 public:
  DartStack(Survey<Code>& survey, const Capture& capture, CodeMap& code)
      : survey_(survey),
        capture_(capture),
        code_(code),
        moment_(MomentOf(capture)),
        stack_(capture.header.stack_address, capture.stack) {}

  // Tells the survey of all that the calls below may look up. It unwinds the capture into `room`.
  void NeedSites(std::span<UnwoundFrame> room);
  // Nothing if the leaf has a frame, or is not Dart's.
  std::optional<PointerStep> StepOutOfLeaf(Cursor& at) const;
  // 0 if the frame is not known as Dart's.
  LocationId LocationOf(const UnwoundFrame& frame);

 private:
  bool MayBeJitted(uint64_t address) const;
  uint64_t CodeOfFrame(uint64_t fp) const;
  uint64_t KeyOf(uint64_t address, uint64_t fp) const {
    return MixWords({address, CodeOfFrame(fp)});
  }
  // Calls `visit(slot, word)` for the leaf's words that may be its return address, until that
  // returns true.
  template <typename Visit>
  bool AnyReturnAddress(Visit visit) const;

  Survey<Code>& survey_;
  const Capture& capture_;
  CodeMap& code_;
  const Moment moment_;
  const StackCopy stack_;
};

}  // namespace isoprof::dart
