// Spends SECONDS of CPU time in Changed and Same, 3:2, but FACTOR times as long in Changed.
#include "work.h"

// The loops are in the functions themselves, since an inlined call would own their time.
#define BURN(seconds)                                                            \
  for (const double end = ThreadSeconds() + (seconds); ThreadSeconds() < end;) { \
    for (volatile int step = 0; step < kSteps; ++step) continue;                 \
  }

FRAME void Changed(double seconds){BURN(seconds)} FRAME void Same(double seconds) { BURN(seconds) }

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "slower_program FACTOR SECONDS");
  Changed(0.6 * atof(argv[1]) * atof(argv[2]));
  Same(0.4 * atof(argv[2]));
  return 0;
}
