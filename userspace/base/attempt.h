// Our own code throws nothing, but the standard library does when memory or threads run out. This
// turns such an exception into an Error, at the places that can still act on one.
#pragma once

#include <exception>
#include <type_traits>

#include "base/result.h"

namespace isoprof {

// The cause and its cure. With no memory left for that text, it is only "out of memory".
Error ErrorOf(const std::exception& exception) noexcept;
Error OutOfMemory() noexcept;

// Returns what `work` does: a Result, a Status, or success in place of nothing.
template <typename Work, typename Value = std::invoke_result_t<Work>>
std::conditional_t<std::is_void_v<Value>, Status, Value> Attempt(Work work) noexcept {
  try {
    if constexpr (std::is_void_v<Value>) {
      work();
      return {};
    } else {
      return work();
    }
  } catch (const std::exception& exception) {
    return ErrorOf(exception);
  }
}

}  // namespace isoprof
