// CPython's recipe. It keeps a chain for each interpreter in which the thread has frames.
//
//   head   the interpreter's id; the address of its GIL; before 3.13, the newest cframe
//   frame  the code object; the address of the instruction, or in 3.10 its number; see below
//   tail   the address of the oldest frame; the last anchor; the thread's state
//
// From 3.12 on, a run of frames ends with a frame of no function, which lies on the native stack.
// That anchor is the last word of the next record. In 3.11, that word marks the end of a run.
#pragma once

#include "runtimes/cpython/layout.h"

namespace isoprof::cpython {

// A head's flags. Above them stands the address of the state that last took the GIL.
constexpr int64_t kCollects = 1, kHoldsGil = 2, kHolderMask = -8;

isoprof_recipe WriteRecipe(const Layout& layout, uint64_t runtime);
isoprof_recipe WriteFingerprintRecipe(const Layout& layout);

}  // namespace isoprof::cpython
