#include <pthread.h>

#include <cerrno>
#include <ctime>

#include "compat/macos/own_memory.h"
#include "compat/signal_safe.h"

namespace isoprof::signal_safe {
namespace {

// The kernel reads the mask before it refuses the request.
bool IsReadable(uint64_t address) {
  const auto* mask = reinterpret_cast<const sigset_t*>(address & ~uint64_t{7});
  return mask && sigprocmask(-1, mask, nullptr) != 0 && errno == EINVAL;
}

}  // namespace

// Asked about the calling thread, the pthread calls here read its own block and take no lock.
uint32_t CurrentTid() {
  uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return static_cast<uint32_t>(id);
}

uint16_t CurrentCpu() {
  size_t cpu = 0;
  pthread_cpu_number_np(&cpu);
  return static_cast<uint16_t>(cpu);
}

int64_t MonotonicNow() { return static_cast<int64_t>(clock_gettime_nsec_np(CLOCK_UPTIME_RAW)); }

// A signal carries no value, and the kernel keeps one sender for the whole process.
Sender SenderOf(const siginfo_t&, const void*) { return Sender::kThisProcess; }

uint64_t GuessStackTop(uint64_t address) {
  const auto top = reinterpret_cast<uint64_t>(pthread_get_stackaddr_np(pthread_self()));
  return top - address <= pthread_get_stacksize_np(pthread_self()) ? top : 0;
}

size_t CopyOrStop(void* to, uint64_t from, size_t size) {
  const uint64_t top = GuessStackTop(from);
  if (top == 0 || size > top - from || (from | size) % 8 != 0 || !IsReadable(from))
    return ReadOwnMemory(to, from, size);
  CopyWords(to, from, size);
  return size;
}

size_t CopyCode(void* to, uint64_t from, size_t size) {
  if (!IsReadable(from) || !IsReadable(from + size - 1)) return 0;
  const auto* code = reinterpret_cast<const volatile char*>(from);
  for (size_t i = 0; i < size; ++i) static_cast<char*>(to)[i] = code[i];
  return size;
}

size_t CopyAnywhere(uint32_t, void*, uint64_t, size_t) { return 0; }
uint64_t ThreadPointer() { return 0; }
bool HasThreadLocals() { return true; }

}  // namespace isoprof::signal_safe
