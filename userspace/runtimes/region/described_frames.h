// The frames of a VM that has given the library its frame layout. The draining thread makes every
// call.
#pragma once

#include <optional>
#include <vector>

#include "isoprof/frame_layout.h"
#include "runtimes/opened_memory.h"
#include "runtimes/region/native_function.h"
#include "runtimes/scripts/calls.h"
#include "runtimes/scripts/functions.h"

namespace isoprof::described {

class Frames {
 public:
  // `layout` has passed CheckFrameLayout(). It sets the recipe, under the name of `owner`.
  Frames(VmHost& host, const isoprof_frame_layout& layout, const void* owner);

  // As those of VmReader.
  void Foresee(const Capture& capture) { functions_.Need(capture, ChainsIn(capture)); }
  const Errand* Awaits(const Capture& capture);
  void Describe(const UnwoundCapture& unwound, std::vector<ScriptFrame>& frames);

 private:
  // The frames of fibers that share the native stack from `floor` to `ceiling`, the leaf first.
  struct Stretch {
    std::vector<SeenFrame> frames;
    uint64_t floor = 0;
    uint64_t ceiling = UINT64_MAX;
  };

  std::vector<Chain> ChainsIn(const Capture& capture) const;
  void AddStretch(const UnwoundCapture& unwound, const Stretch& stretch,
                  std::vector<ScriptFrame>& frames);
  bool IsCaughtSeldom();
  void CountUnreadable();
  // 0 for a frame that cannot be read, as when it is caught half made.
  LocationId PlaceOf(const Capture& capture, const SeenFrame& frame, bool is_newest);
  // Nothing if `pc` lies outside the function.
  std::optional<uint32_t> LineAt(const ScriptFunction& function, uint64_t pc) const;
  uint32_t LineInRegisters(const Capture& capture, const ScriptFunction& function) const;

  VmHost& host_;
  const isoprof_frame_layout at_;
  uint64_t recipe_id_ = 0;
  std::string trouble_;
  // Counts of captures, and last of frames, by which a wrong layout shows.
  uint64_t in_loop_ = 0, outside_loop_ = 0, without_root_ = 0, half_made_ = 0, unreadable_ = 0;
  NativeFunction loop_;
  std::optional<OpenedMemory> memory_;
  ScriptFunctions functions_;
};

}  // namespace isoprof::described
