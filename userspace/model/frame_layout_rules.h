// What makes a frame layout good. The library refuses a bad one, and a recorder does not trust it
// to.
#pragma once

#include "base/result.h"
#include "isoprof/frame_layout.h"

namespace isoprof {

Status CheckFrameLayout(const isoprof_frame_layout& layout);

}  // namespace isoprof
