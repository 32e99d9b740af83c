// Spends its CPU time in HotThree and HotOne, 3:1, and prints what each really took.
#include "work.h"

FRAME double HotThree(double unit) { return SpinFor(3 * unit); }
FRAME double HotOne(double unit) { return SpinFor(unit); }

int main(int argc, char** argv) {
  NeedArguments(argc, 1, "split_program SECONDS");
  const double seconds = atof(argv[1]);
  // Long turns, since each change of function may give one sample to the wrong side.
  const double unit = seconds < 0.2 ? seconds / 4 : 0.05;
  double three = 0;
  double one = 0;
  while (three + one < seconds) {
    three += HotThree(unit);
    one += HotOne(unit);
  }
  printf("HotThree %f\nHotOne %f\ntotal %f\n", three, one, ThreadSeconds());
  return 0;
}
