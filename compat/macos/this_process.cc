#include "compat/this_process.h"

#include <pthread.h>
#include <unistd.h>

#include "compat/ticks.h"

namespace isoprof {

uint32_t CurrentTid() {
  uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return static_cast<uint32_t>(id);
}

void NameCurrentThread(const char* name) { pthread_setname_np(name); }

StackBounds CurrentStackBounds() {
  const auto top = reinterpret_cast<uint64_t>(pthread_get_stackaddr_np(pthread_self()));
  return {top - pthread_get_stacksize_np(pthread_self()), top};
}

std::string TrustedEnvironment(const char* name) {
  const char* value = issetugid() ? nullptr : std::getenv(name);
  return value ? value : "";
}

// The clock is the cycle counter already, read without a system call.
TickSource BestTickSource() { return TickSource::kMonotonic; }

}  // namespace isoprof
