// Notices interpreter frames whose anchors lie in native frames that have returned. Such a frame is
// shown in the wrong place, as happens when a wrapper leaves the anchor to the library.
#pragma once

#include <cstdint>
#include <vector>

#include "runtimes/region/native_function.h"
#include "runtimes/region/region_view.h"

namespace isoprof {

class AnchorCheck {
 public:
  // Both must outlive it.
  AnchorCheck(VmHost& host, const RegionView& region) : host_(host), region_(region) {}

  // Counts the capture if it has such a frame.
  void Check(const UnwoundCapture& unwound);

 private:
  // Returns whether the functions of all the sites are known.
  bool LearnSites();
  bool HasStaleAnchor(const UnwoundCapture& unwound);

  VmHost& host_;
  const RegionView& region_;
  std::vector<NativeFunction> sites_;
  uint64_t checked_ = 0;
  uint64_t stale_ = 0;
};

}  // namespace isoprof
