#include "base/throwing.h"

#include <cstdlib>
#include <exception>

namespace isoprof {

ISOPROF_FAST_THREAD_LOCAL bool t_can_throw = false;

bool PrepareToThrow() noexcept {
  // What this thread frees here is there for the loader a moment later.
  constexpr size_t kRoom = 16 << 10;
  void* volatile room = std::malloc(kRoom);
  if (!room) return false;
  std::free(room);
  [[maybe_unused]] const volatile int touched = std::uncaught_exceptions();
  return t_can_throw = true;
}

}  // namespace isoprof
