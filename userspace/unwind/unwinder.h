// Turns a capture into return addresses. It is a pure function of the registers, the stack bytes
// and the rules, so any CPU's stacks unwind on any host. It never invents a frame: where it cannot
// go on, it stops and says why.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "model/capture.h"
#include "unwind/code_map.h"

namespace isoprof {

enum class UnwindEnd : uint8_t {
  kRoot,
  kDepthLimit,
  kStackTooLarge,
  kRingFilling,
  kOutsideCopy,  // the caller's frame is on another stack, or was not resident
  kNoRule,       // nor a usable frame pointer
  kBadRule,
  kNotCode,  // a return address outside executable memory
  kForeignCpu,
  kNotLoaded,    // the rule of the last frame is not in memory
  kChangesLost,  // what was mapped at the next address is unknown
  kParked,       // the older frames of a virtual thread are in the heap
  kScriptCut,    // a recipe did not get to the root of the script's frames
};

// The name of the tally that counts such stacks, as in "truncated.no_rule".
std::string_view TallyOf(UnwindEnd end);

struct UnwoundFrame {
  uint64_t address;  // inside the instruction: for a caller, the byte before its return address
  uint64_t sp;       // the frame lies from here up to the next frame's sp
  const FrameRule* rule;
  CodePlace* place;  // of its CodeSite
  uint64_t fp;       // its own frame record, or a caller's if it has built none
};

struct Unwound {
  std::span<UnwoundFrame> frames;  // the leaf first
  UnwindEnd end;
};

// The size of `room` is the depth limit.
Unwound Unwind(const Capture& capture, CodeMap& code, std::span<UnwoundFrame> room);

}  // namespace isoprof
