// What the library needs of the process and the thread that it runs in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

// An address in the stack frame of the current function's caller.
#ifdef _MSC_VER
#include <intrin.h>
#define ISOPROF_CALLER_FRAME() (static_cast<char*>(_AddressOfReturnAddress()) + sizeof(void*))
#elif defined(__clang__) && defined(__riscv)
#define ISOPROF_CALLER_FRAME() __builtin_frame_address(0)
#elif defined(__clang__)
// clang's __builtin_dwarf_cfa gives the frame pointer on arm64.
#define ISOPROF_CALLER_FRAME() (static_cast<char*>(__builtin_frame_address(0)) + 2 * sizeof(void*))
#else
#define ISOPROF_CALLER_FRAME() __builtin_dwarf_cfa()
#endif

#ifdef _MSC_VER
#define ISOPROF_RETURN_ADDRESS() _ReturnAddress()
#else
#define ISOPROF_RETURN_ADDRESS() __builtin_return_address(0)
#endif

namespace isoprof {

uint32_t CurrentPid();
uint32_t CurrentTid();

struct StackBounds {
  uint64_t bottom = 0;
  uint64_t top = 0;
};
// Zeros if the system does not say.
StackBounds CurrentStackBounds();

// Empty if it is unset, and always in a program that runs with more rights than its caller has.
std::string TrustedEnvironment(const char* name);

void NameCurrentThread(const char* name);

// While it lives, this thread takes no signal, and the threads that it starts never will.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  [[maybe_unused]] alignas(8) char previous_[128];
};

// Calls `on_exit(value)` when the calling thread exits, unless its last value is null. Every call
// must give the same `on_exit`. The thread's thread-local variables may have been reset by then.
void AtThreadExit(void (*on_exit)(void*), void* value);

// Calls `on_exit` once at exit(), while the other threads still run. Every call must give the same.
void AtProcessExit(void (*on_exit)());

// As pthread_atfork. Does nothing on a system without fork.
void AtFork(void (*prepare)(), void (*in_parent)(), void (*in_child)());

// Zeroed memory that is never freed. Where the system can, it is zeros again in a forked child,
// even one that skipped the handlers. Null if there is no memory.
void* AllocateWipedOnFork(size_t size);

}  // namespace isoprof
