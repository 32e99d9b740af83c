// What the test programs share: work that the compiler must keep, and their true CPU time.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Keeps a function's frame and name: a weak function is neither merged nor cloned.
#define FRAME __attribute__((noinline, weak))
#define INLINED __attribute__((always_inline)) static inline
// After a call, keeps that call from becoming a jump.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

// About a millisecond's work.
enum { kSteps = 500000 };

INLINED void Spin(int steps) {
  unsigned x = 1;
  for (int i = 0; i < steps; ++i) x = (x * 1664525u + 1013904223u) ^ (x >> 7);
  __asm__ volatile("" : : "r"(x));
}

INLINED double SecondsOf(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double ThreadSeconds(void) { return SecondsOf(CLOCK_THREAD_CPUTIME_ID); }
static inline double WallSeconds(void) { return SecondsOf(CLOCK_MONOTONIC); }

// Returns the CPU time that it really took.
INLINED double SpinFor(double seconds) {
  const double start = ThreadSeconds();
  // The thread's clock takes a system call, at which a busy machine would switch it out.
  for (double left = seconds; left > 0; left = seconds - (ThreadSeconds() - start)) {
    for (const double end = WallSeconds() + left; WallSeconds() < end;) Spin(kSteps);
  }
  return ThreadSeconds() - start;
}

static inline void NeedArguments(int argc, int count, const char* usage) {
  if (argc == count + 1) return;
  fprintf(stderr, "usage: %s\n", usage);
  exit(2);
}
