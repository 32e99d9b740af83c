#include "runtimes/region/anchor_check.h"

#include <algorithm>

namespace isoprof {

void AnchorCheck::Check(const UnwoundCapture& unwound) {
  if (unwound.capture.interpreter_frames.empty() || unwound.frames.empty()) return;
  ++checked_;
  if (!HasStaleAnchor(unwound)) return;
  host_.tables().Tally("api.stale_anchor");
  // A few come from the moments between a longjmp and the isoprof_frame_restore after it.
  if (++stale_ < 10 || 20 * stale_ < checked_) return;
  host_.tables().Note(
      "script frames are shown in the wrong native frames, since their anchors lie in calls that "
      "had returned. That happens when a wrapper, or a caller in Rust, Go or ctypes, passes NULL "
      "to "
      "isoprof_frame_push. Pass the address of a local variable of the function that runs the "
      "script");
}

bool AnchorCheck::LearnSites() {
  for (size_t at = sites_.size(); at < ISOPROF_MAX_ANCHOR_SITES; ++at) {
    const uint64_t site = Acquire(region_->header.anchor_sites[at]);
    if (site == 0) break;
    sites_.emplace_back(site - 1);
  }
  for (NativeFunction& site : sites_) site.LookUp(host_);
  return !sites_.empty() && sites_.size() < ISOPROF_MAX_ANCHOR_SITES &&
         std::ranges::all_of(sites_, &NativeFunction::is_known);
}

// An anchor is stale if it lies just below the stack. Another call may have taken its place, which
// shows if the library has chosen it: the function there has then never called the library.
bool AnchorCheck::HasStaleAnchor(const UnwoundCapture& unwound) {
  constexpr uint64_t kJustBelow = 64 << 10;
  const std::span<const UnwoundFrame> natives = unwound.frames;
  const bool is_own_stack = unwound.capture.Has(ISOPROF_CAPTURE_TOP_KNOWN);
  const bool knows_sites = LearnSites();
  size_t above = natives.size() - 1;  // the frame above the last anchor
  for (const isoprof_interpreter_frame& frame : unwound.capture.interpreter_frames) {
    if (is_own_stack && natives.front().sp - frame.anchor - 1 < kJustBelow) return true;
    if (!knows_sites || frame.anchor % 2 == 0 || !unwound.capture.CopyAround(frame.anchor))
      continue;
    while (above > 0 && natives[above - 1].sp > frame.anchor) --above;
    if (above == 0 || natives[above].sp <= frame.anchor) continue;
    const UnwoundFrame& holder = natives[above - 1];
    if (std::ranges::none_of(
            sites_, [&](const NativeFunction& site) { return site.Holds(holder.address); }))
      return true;
  }
  return false;
}

}  // namespace isoprof
