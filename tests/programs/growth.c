// Touches memory in the ways that programs do. Each word of its arguments adds one:
//   split     Three keeps 300 MB and One keeps 100
//   churn     Churn touches 1,000 MB, and holds 40 at most
//   file      ReadFile reads 64 MB of a mapped file, and WriteCopy writes to 32 MB of a private map
//   huge      Huge asks for 128 MB in huge pages
//   populate  Populate has the kernel map 64 MB, in calls of two pages
//   collapse  Collapse has the kernel move 64 MB, which it has touched, into huge pages
//   wait      waits for SIGUSR1
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

static const size_t kMb = 1 << 20;

INLINED char* Touch(char* memory, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 4096) ((volatile char*)memory)[at] = 1;
  return memory;
}

INLINED char* Map(size_t bytes, int flags, int file) {
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
  if (memory == MAP_FAILED) exit(1);
  return memory;
}

FRAME void Three(void) { Touch(malloc(3 * kMb), 3 * kMb); }
FRAME void One(void) { Touch(malloc(kMb), kMb); }
FRAME void Churn(void) { free(Touch(malloc(40 * kMb), 40 * kMb)); }
FRAME void Populate(void) { Map(8192, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1); }
FRAME void WriteCopy(int file) { Touch(Map(32 * kMb, MAP_PRIVATE, file), 32 * kMb); }

FRAME void ReadFile(int file) {
  const volatile char* memory = Map(64 * kMb, MAP_SHARED, file);
  for (size_t at = 0; at < 64 * kMb; at += 4096) (void)memory[at];
}

FRAME void Huge(void) {
  char* memory = aligned_alloc(2 * kMb, 128 * kMb);
  madvise(memory, 128 * kMb, MADV_HUGEPAGE);
  Touch(memory, 128 * kMb);
}

FRAME void Collapse(char* memory) {
  const int collapse = 25;  // MADV_COLLAPSE, of Linux 6.1
  printf("collapsed %d\n", madvise(memory, 64 * kMb, collapse) == 0);
}

static void Wait(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  puts("waiting");
  fflush(stdout);
  sigwaitinfo(&signals, NULL);
}

int main(int argc, char** argv) {
  const double start = WallSeconds();
  for (int word = 1; word < argc; ++word) {
    const char* way = argv[word];
    if (strcmp(way, "split") == 0) {
      for (int i = 0; i < 100; ++i) Three(), One();
    } else if (strcmp(way, "churn") == 0) {
      for (int i = 0; i < 25; ++i) Churn();
    } else if (strcmp(way, "file") == 0) {
      const int file = fileno(tmpfile());
      if (ftruncate(file, (off_t)(64 * kMb)) != 0) return 1;
      ReadFile(file);
      WriteCopy(file);
    } else if (strcmp(way, "huge") == 0) {
      Huge();
    } else if (strcmp(way, "populate") == 0) {
      for (int i = 0; i < 8192; ++i) Populate(), sched_yield();
    } else if (strcmp(way, "collapse") == 0) {
      Collapse(Touch(aligned_alloc(2 * kMb, 64 * kMb), 64 * kMb));
    } else {
      Wait();
    }
  }
  printf("elapsed %f\n", WallSeconds() - start);
  return 0;
}
