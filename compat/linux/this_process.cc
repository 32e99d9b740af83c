#include "compat/this_process.h"

#include <pthread.h>
#include <unistd.h>

namespace isoprof {

uint32_t CurrentTid() { return gettid(); }

void NameCurrentThread(const char* name) { pthread_setname_np(pthread_self(), name); }

StackBounds CurrentStackBounds() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(bottom), reinterpret_cast<uintptr_t>(bottom) + size};
}

std::string TrustedEnvironment(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

}  // namespace isoprof
