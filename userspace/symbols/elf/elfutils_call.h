// libelf and libdw fail in the same way for a damaged file and for a lack of memory. A caller that
// took the second for the first would go on without a section, and give another name. So every
// call that may allocate goes through CallElfutils().
#pragma once

#include <cerrno>
#include <new>
#include <type_traits>

namespace isoprof {

// Where dlopen has loaded the libraries, a thread's first error allocates their thread-local error
// codes, and the loader ends the process if that fails. This allocates them while there is room.
void PrepareThreadForElfutils();

// Returns what `function` does, which is null or negative after a failure. Throws std::bad_alloc
// if the cause was a lack of memory. The libraries' own error codes do not tell, but errno does.
template <typename Function, typename... Arguments>
auto CallElfutils(Function function, Arguments... arguments) {
  PrepareThreadForElfutils();
  errno = 0;
  const auto result = function(arguments...);
  if constexpr (std::is_pointer_v<decltype(result)>) {
    if (result == nullptr && errno == ENOMEM) throw std::bad_alloc();
  } else {
    if (result < 0 && errno == ENOMEM) throw std::bad_alloc();
  }
  return result;
}

}  // namespace isoprof
