#include "failing_malloc.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>

void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void __libc_free(void*);

enum { kPlaceBits = 20, kLoaderBytes = 256 << 10 };

static atomic_bool g_armed;
static atomic_bool g_exhausted;
static atomic_long g_places;
static atomic_bool g_seen[1 << kPlaceBits];
static long g_failing_place;
static bool g_for_good;
static __thread __attribute__((tls_model("initial-exec"))) size_t t_just_freed;

void FailAtPlace(long place, bool for_good) {
  g_failing_place = place;
  g_for_good = for_good;
  g_armed = true;
}

long StopFailing(void) {
  g_armed = false;
  return g_places;
}

static bool Fails(size_t size, const void* caller) {
  if (!g_armed) return false;
  // The loader ends the process if it gets no memory for a thread-local variable. As with a real
  // allocator, what this thread has just freed is there for it.
  if ((uintptr_t)caller - getauxval(AT_BASE) < kLoaderBytes && size <= t_just_freed) {
    t_just_freed -= size;
    return false;
  }
  t_just_freed = 0;
  const uint64_t place = (uintptr_t)caller * 31 + (uintptr_t)__builtin_frame_address(0);
  const bool is_new =
      !atomic_exchange(&g_seen[place * 0x9e3779b97f4a7c15U >> (64 - kPlaceBits)], 1);
  if (!g_exhausted && !(is_new && g_places++ == g_failing_place)) return false;
  if (g_for_good) g_exhausted = true;
  errno = ENOMEM;
  return true;
}

void* malloc(size_t size) {
  return Fails(size, __builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void* calloc(size_t count, size_t size) {
  return Fails(count * size, __builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void* realloc(void* memory, size_t size) {
  const bool grows = size > malloc_usable_size(memory);
  return grows && Fails(size, __builtin_return_address(0)) ? NULL : __libc_realloc(memory, size);
}

void free(void* memory) {
  t_just_freed += malloc_usable_size(memory);
  __libc_free(memory);
}
