// Where dlopen has loaded the C++ runtime, a thread's first exception allocates the runtime's
// thread-local state, and the loader ends the process if that fails. That first exception is
// usually std::bad_alloc, so each thread takes this memory before it does any work.
#pragma once

#include "base/fast_thread_local.h"

namespace isoprof {

extern ISOPROF_FAST_THREAD_LOCAL bool t_can_throw;
bool PrepareToThrow() noexcept;

// False if memory has run out already. The thread must then run nothing that may throw.
inline bool CanThrow() noexcept { return t_can_throw || PrepareToThrow(); }

}  // namespace isoprof
