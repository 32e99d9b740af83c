#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "compat/signal_safe.h"

namespace isoprof::signal_safe {
namespace {

constexpr uint64_t kSmallestPage = 4096;

// The kernel reads the mask before it refuses the request.
bool IsReadable(uint64_t address) {
  constexpr int kNoSuchRequest = -1;
  return address >= kSmallestPage &&
         syscall(SYS_rt_sigprocmask, kNoSuchRequest, address & ~uint64_t{7}, nullptr, 8) != 0 &&
         errno == EINVAL;
}

uint64_t ReadableEnd(uint64_t from, uint64_t end) {
  while (from < end && IsReadable(from)) from = (from | (kSmallestPage - 1)) + 1;
  return from < end ? from : end;
}

void CopyBytes(void* to, uint64_t from, size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i)
    static_cast<char*>(to)[i] = *reinterpret_cast<const volatile char*>(from + i);
}

// For qemu-user and sandboxes, which refuse process_vm_readv. Another thread could unmap a page
// between the probe and the copy, so this keeps to what the calling thread is using: its own
// stack, or the page at its pc or stack pointer.
size_t ProbeAndCopy(void* to, uint64_t from, size_t size) {
  constexpr uint64_t kRedZone = 128;
  const uint64_t page_end = ((from + kRedZone) | (kSmallestPage - 1)) + 1;
  const uint64_t top = GuessStackTop(from);
  const uint64_t end = from + size;
  if (end <= page_end || end > top || ReadableEnd(from, top) != top)
    size = ReadableEnd(from, end < page_end ? end : page_end) - from;
  const size_t words = from % 8 == 0 ? size & ~size_t{7} : 0;
  CopyWords(to, from, words);
  CopyBytes(to, from, words, size);
  return size;
}

long CopyThroughKernel(uint32_t tid, void* to, uint64_t from, size_t size) {
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(from), size};
  return syscall(SYS_process_vm_readv, tid, &local, 1, &remote, 1, 0);
}

}  // namespace

uint32_t CurrentTid() { return syscall(SYS_gettid); }
uint16_t CurrentCpu() { return sched_getcpu(); }

int64_t MonotonicNow() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
}

Sender SenderOf(const siginfo_t& info, const void* token) {
  return info.si_code == SI_QUEUE && info.si_value.sival_ptr == token ? Sender::kInterrupter
                                                                      : Sender::kOther;
}

uint64_t GuessStackTop(uint64_t address) {
  // The kernel's random bytes lie just above the initial stack, and C libraries keep a thread's
  // control block at the top of its own.
  const uint64_t tops[] = {getauxval(AT_RANDOM), reinterpret_cast<uint64_t>(pthread_self())};
  uint64_t distance = uint64_t{64} << 20;
  uint64_t nearest = 0;
  for (const uint64_t top : tops) {
    if (top - address >= distance) continue;
    distance = top - address;
    nearest = top;
  }
  return nearest;
}

size_t CopyCode(void* to, uint64_t from, size_t size) {
  // The page that the thread runs in stays mapped, though it may be for running only.
  const bool in_one_page = from / kSmallestPage == (from + size - 1) / kSmallestPage;
  if (!in_one_page) return CopyOrStop(to, from, size);
  if (!IsReadable(from)) return 0;
  CopyBytes(to, from, 0, size);
  return size;
}

size_t CopyOrStop(void* to, uint64_t from, size_t size) {
  const long count = CopyThroughKernel(CurrentTid(), to, from, size);
  if (count >= 0) return count;
  return errno == EFAULT ? 0 : ProbeAndCopy(to, from, size);
}

size_t CopyAnywhere(uint32_t tid, void* to, uint64_t from, size_t size) {
  const long count = CopyThroughKernel(tid, to, from, size);
  return count > 0 ? count : 0;
}

uint64_t ThreadPointer() { return reinterpret_cast<uintptr_t>(__builtin_thread_pointer()); }

// On x86-64 that value is read from where the register points, and Go leaves a zero there.
bool HasThreadLocals() {
  const volatile uint64_t pointer = ThreadPointer();
  return pointer != 0;
}

}  // namespace isoprof::signal_safe
