#include "base/attempt.h"

#include <new>
#include <system_error>

namespace isoprof {
namespace {

Error ErrorIfRoom(const char* text) noexcept {
  try {
    return Error{text};
  } catch (const std::bad_alloc&) {
    return Error{"out of memory"};  // short enough to lie inside the string
  }
}

}  // namespace

Error OutOfMemory() noexcept {
  return ErrorIfRoom("out of memory; free some, or raise `ulimit -v` or the container's limit");
}

Error ErrorOf(const std::exception& exception) noexcept {
  if (dynamic_cast<const std::bad_alloc*>(&exception)) return OutOfMemory();
  const auto* system = dynamic_cast<const std::system_error*>(&exception);
  if (system && system->code() == std::errc::resource_unavailable_try_again) {
    return ErrorIfRoom(
        "cannot start a thread: out of memory, or at the limit on threads; raise `ulimit -v` or "
        "`ulimit -u`");
  }
  return ErrorIfRoom(exception.what());
}

}  // namespace isoprof
