// Spends SECONDS of CPU time in Changed and Same, 3:2, but FACTOR times as long in Changed.
#include "work.h"

// The loops are in the functions themselves, since an inlined call would own their time. Like
// SpinFor, they seldom read the thread's clock, on whose system call a busy machine puts samples.
#define BURN(seconds)                                                                         \
  for (double end = ThreadSeconds() + (seconds), left; (left = end - ThreadSeconds()) > 0;) { \
    for (const double until = WallSeconds() + left; WallSeconds() < until;) {                 \
      for (volatile int step = 0; step < kSteps; ++step) continue;                            \
    }                                                                                         \
  }

FRAME void Changed(double seconds){BURN(seconds)} FRAME void Same(double seconds) { BURN(seconds) }

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "slower_program FACTOR SECONDS");
  Changed(0.6 * atof(argv[1]) * atof(argv[2]));
  Same(0.4 * atof(argv[2]));
  return 0;
}
