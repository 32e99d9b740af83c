// Spends its CPU time in Leaf, under exactly DEPTH frames of Recurse of about 200 bytes each.
#include "work.h"

FRAME double Leaf(double seconds) { return SpinFor(seconds); }

FRAME double Recurse(int depth, double seconds) {
  volatile char pad[192];
  pad[depth % sizeof pad] = 0;
  const double spent = depth == 1 ? Leaf(seconds) : Recurse(depth - 1, seconds);
  return spent + pad[depth % sizeof pad];
}

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "recursion_program DEPTH SECONDS");
  printf("Leaf %f\n", Recurse(atoi(argv[1]), atof(argv[2])));
  return 0;
}
