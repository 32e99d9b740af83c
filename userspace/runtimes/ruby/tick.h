// Ruby's recipe. It keeps one chain, of the frames that run Ruby code in the current fiber.
//
//   head   the ractor's id; its name, which is also copied
//   frame  the iseq; its pc times kPcScale, plus kIsEntry; the class of its method, or 0
#pragma once

#include "runtimes/ruby/layout.h"

namespace isoprof::ruby {

constexpr int kPcScale = 64;
constexpr int64_t kIsEntry = 0x20;
// A head's flags: the newest frame of all is that of a method in C; MJIT is on.
constexpr uint64_t kIsInC = 1, kHasMjit = 2;

// `mjit_switch` is an address in the process, or 0.
isoprof_recipe WriteRecipe(const Layout& layout, uint64_t mjit_switch = 0);
isoprof_recipe WriteFingerprintRecipe(const Layout& layout);

}  // namespace isoprof::ruby
