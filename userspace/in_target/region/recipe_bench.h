// Where a fallback follows a recipe. It runs in the signal handler, or while a thread is suspended,
// so it calls nothing but the function that it is given.
#pragma once

#include <cstdint>

#include "bpf/recipe_steps.h"

namespace isoprof {

// It is too large for a signal's stack, and starts as zeros.
struct RecipeBench {
  // `copy(to, from, size)` returns whether it could read all of that.
  template <typename Copy>
  void Follow(const isoprof_recipe& recipe, const isoprof_capture& capture, Copy copy) {
    for (volatile uint64_t& start : starts) start = 0;
    // The capture that described a function may have been lost, and only Linux can read it later.
    Forget(ISOPROF_MEMO_WORDS / 1024);
    isoprof_recipe_follow(run, recipe, capture, [&](void* to, uint64_t from, uint64_t size) {
      if (from % kWindow + size > kWindow) return copy(to, from, size);
      const uint64_t start = from - from % kWindow;
      const uint64_t at = start / kWindow % kWindows;
      if (starts[at] != start) starts[at] = copy(windows[at], start, kWindow) ? start : 0;
      if (starts[at] == 0) return false;
      // As volatile, the loop cannot become a call of memcpy.
      const volatile char* bytes = windows[at] + from % kWindow;
      for (uint64_t i = 0; i < size; ++i) static_cast<char*>(to)[i] = bytes[i];
      return true;
    });
  }

  // It goes round the memo.
  void Forget(uint32_t words) {
    volatile uint64_t* memo = run.words + ISOPROF_MEMO_AT;
    while (words-- > 0) memo[forgotten++ % ISOPROF_MEMO_WORDS] = 0;
  }

  // Each read is a system call, and a walk's nodes mostly lie close together.
  static constexpr uint64_t kWindow = 2048;
  static constexpr uint64_t kWindows = 16;

  isoprof_recipe_run run;
  uint32_t forgotten;
  uint64_t starts[kWindows];
  char windows[kWindows][kWindow];
};

}  // namespace isoprof
