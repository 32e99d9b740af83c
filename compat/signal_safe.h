// What the sampling handler may call. Nothing here uses a lock, the heap or a thread-local, nor a
// function that a sanitizer replaces; a test holds the list of symbols that it needs.
#pragma once

#include <signal.h>

#include <cstddef>
#include <cstdint>

#include "bpf/capture.h"

namespace isoprof::signal_safe {

uint32_t CurrentTid();
uint16_t CurrentCpu();
int64_t MonotonicNow();

enum class Sender { kInterrupter, kOther, kThisProcess };
// `token` is what SignalThread() was given. kThisProcess where the system does not tell more.
Sender SenderOf(const siginfo_t& info, const void* token);

// Fills in arch, registers and pc, and returns the lowest live address of the stack. On a CPU that
// has no port it leaves them zero, and returns 0.
uint64_t ReadContext(const void* context, isoprof_capture& capture);

// Whether the signal woke the thread from a blocking system call. `before` is the four bytes before
// pc; they and capture.code are zeros if they could not be read.
bool WasBlocked(const isoprof_capture& capture, uint32_t before);

// The top of the calling thread's own stack if `address` seems to lie in it, else 0.
uint64_t GuessStackTop(uint64_t address);

// Copies up to the first byte that cannot be read, and returns how many it copied.
size_t CopyOrStop(void* to, uint64_t from, size_t size);

// The same, and quicker, for a few bytes around the calling thread's interrupted pc.
size_t CopyCode(void* to, uint64_t from, size_t size);

// For memory that another thread may unmap at any moment. It copies up to the first byte that
// cannot be read, and nothing where the system has no safe way. `tid` is the calling thread's.
size_t CopyAnywhere(uint32_t tid, void* to, uint64_t from, size_t size);

// What thread-local variables are found from; 0 where that is unknown.
uint64_t ThreadPointer();
// Whether errno and the like may be used on this thread.
bool HasThreadLocals();

// For memory that is known to be there. All three are multiples of 8.
void CopyWords(void* to, uint64_t from, size_t size);

}  // namespace isoprof::signal_safe
