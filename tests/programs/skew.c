// Works in turns under a shallow stack and under one of 900 KB, whose copy outlasts a short period.
#include <string.h>

#include "work.h"

FRAME double Shallow(double seconds) { return SpinFor(seconds); }
FRAME double Deep(double seconds) { return SpinFor(seconds); }

FRAME double UnderLargeFrame(double seconds) {
  char stack[900 << 10];
  memset(stack, 1, sizeof stack);
  __asm__ volatile("" : : "r"(stack) : "memory");
  const double used = Deep(seconds);
  __asm__ volatile("" : : "r"(stack) : "memory");
  return used;
}

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "skew_program TURNS SECONDS_A_TURN");
  double shallow = 0;
  double deep = 0;
  for (int turn = atoi(argv[1]); turn > 0; --turn) {
    shallow += Shallow(atof(argv[2]));
    deep += UnderLargeFrame(atof(argv[2]));
  }
  printf("Shallow %f\nDeep %f\n", shallow, deep);
  return 0;
}
