// Lua's recipe. It keeps a chain for the state that runs, and then for each one that has resumed
// it.
//
//   head   the global state; where this state's part of the native stack ends; the state
//   frame  the prototype, or the C function; the pc; kIsInC, or a higher bit if C has called it
#pragma once

#include "runtimes/lua/layout.h"

namespace isoprof::lua {

constexpr uint64_t kIsInC = 1;
// A head's flag: the search has met a state that has frames, and no protected call.
constexpr int64_t kMetUnprotected = 1;

isoprof_recipe WriteRecipe(const Layout& layout);
isoprof_recipe WriteFingerprintRecipe(const Layout& layout);

}  // namespace isoprof::lua
