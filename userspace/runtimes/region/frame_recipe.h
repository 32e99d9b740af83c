// The recipe that a VM's frame layout stands for. It keeps a chain for each fiber, the running one
// first.
//
//   head   nothing; the fiber's address
//   frame  its function; its pc or line; its own address times kFrameFlags, plus those below
#pragma once

#include "bpf/recipe.h"
#include "isoprof/frame_layout.h"

namespace isoprof::described {

// A native frame has no record, and marks its caller's instead.
constexpr int64_t kIsEntry = 1, kCallsNative = 2, kFrameFlags = 4;

// The most that a name or a file has.
constexpr int kLongestText = 1024;

constexpr uint32_t LineSizeOf(const isoprof_frame_layout& layout) {
  return layout.line_size != 0 ? layout.line_size : 4;
}

// `layout` has passed CheckFrameLayout().
isoprof_recipe WriteRecipe(const isoprof_frame_layout& layout);
isoprof_recipe WriteFingerprintRecipe(const isoprof_frame_layout& layout);

}  // namespace isoprof::described
