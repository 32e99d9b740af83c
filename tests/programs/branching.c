// Recurses DEPTH deep by a new path each time, so that nearly every frame of a sample is new.
#include "work.h"

static unsigned long g_state = 1;

int Left(int depth);
int Right(int depth);

INLINED int Descend(int depth) {
  if (depth == 0) return Spin(kSteps / 10), 0;
  g_state = g_state * 6364136223846793005u + 1442695040888963407u;
  const int result = g_state >> 63 ? Left(depth - 1) : Right(depth - 1);
  KEEP_FRAME();
  return result;
}

FRAME int Left(int depth) { return Descend(depth) + 1; }
FRAME int Right(int depth) { return Descend(depth) + 2; }

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "branching DEPTH SECONDS");
  while (ThreadSeconds() < atof(argv[2])) Left(atoi(argv[1]));
}
