#include "compat/this_process.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

namespace isoprof {

uint32_t CurrentPid() { return getpid(); }

SignalsBlocked::SignalsBlocked() {
  static_assert(sizeof previous_ >= sizeof(sigset_t));
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, reinterpret_cast<sigset_t*>(previous_));
}

SignalsBlocked::~SignalsBlocked() {
  pthread_sigmask(SIG_SETMASK, reinterpret_cast<sigset_t*>(previous_), nullptr);
}

// Unlike a thread_local's destructor, a key's runs again if a later destructor calls the library.
void AtThreadExit(void (*on_exit)(void*), void* value) {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, on_exit) == 0;
  if (has_key) pthread_setspecific(key, value);
}

void AtProcessExit(void (*on_exit)()) {
  [[maybe_unused]] static const int registered = std::atexit(on_exit);
}

void AtFork(void (*prepare)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(prepare, in_parent, in_child);
}

void* AllocateWipedOnFork(size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
#ifdef MADV_WIPEONFORK
  madvise(memory, size, MADV_WIPEONFORK);
#endif
  return memory;
}

}  // namespace isoprof
