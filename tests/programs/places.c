// Spends its CPU time in one of the places where an unwinder can lose the caller.
#include <alloca.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static double seconds;

FRAME void InKernel(void) {
  static char buffer[1 << 20];
  const int zero = open("/dev/zero", O_RDONLY);
  while (ThreadSeconds() < seconds) {
    if (read(zero, buffer, sizeof buffer) < 0) exit(1);
  }
}

// The coarse clock needs no system call, whatever the machine's clock source.
FRAME void InVdso(void) {
  struct timespec now;
  while (ThreadSeconds() < seconds) {
    for (int i = 0; i < 100000; ++i) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  }
}

FRAME void Leaf(void) { SpinFor(seconds); }

FRAME void Handler(int number) {
  (void)number;
  Leaf();
  KEEP_FRAME();
}

FRAME void InSignal(void) {
  signal(SIGUSR1, Handler);
  raise(SIGUSR1);
  KEEP_FRAME();
}

// Most pages of the buffer are never touched, so they cannot be copied.
FRAME void InAlloca(size_t size) {
  volatile char* buffer = alloca(size);
  buffer[0] = 1;
  Leaf();
  buffer[1] = 1;
}

INLINED void Inner(void) {
  Spin(kSteps);
  KEEP_FRAME();
}

INLINED void Outer(void) {
  Inner();
  KEEP_FRAME();
}

FRAME void InInlined(void) {
  while (ThreadSeconds() < seconds) Outer();
}

// The loop is one line, whose number it prints.
FRAME void OnOneLine(void) {
  while (ThreadSeconds() < seconds) {
    for (int i = 0; i < 4 * kSteps; ++i) KEEP_FRAME();
  }
  printf("line %d\n", __LINE__ - 2);
}

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "places_program kernel|vdso|signal|alloca|inlined|line SECONDS");
  seconds = atof(argv[2]);
  if (strcmp(argv[1], "kernel") == 0) InKernel();
  if (strcmp(argv[1], "vdso") == 0) InVdso();
  if (strcmp(argv[1], "signal") == 0) InSignal();
  if (strcmp(argv[1], "alloca") == 0) InAlloca(256 << 10);
  if (strcmp(argv[1], "inlined") == 0) InInlined();
  if (strcmp(argv[1], "line") == 0) OnOneLine();
  printf("total %f\n", ThreadSeconds());
  return 0;
}
