// Two threads on two CPUs pass a byte back and forth through pipes. Prints the time of a round
// trip.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "work.h"

static int there[2], back[2];

static void PinTo(int cpu) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  if (sched_setaffinity(0, sizeof one, &one) != 0) exit(1);
}

FRAME void* Pong(void* unused) {
  PinTo(1);
  for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;) continue;
  return unused;
}

FRAME void Ping(void) {
  char byte = 0;
  if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1) exit(1);
}

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "ping_pong_program ROUNDS WARM_UP_SECONDS");
  const int rounds = atoi(argv[1]);
  pthread_t thread;
  if (pipe(there) != 0 || pipe(back) != 0 || pthread_create(&thread, NULL, Pong, NULL)) return 1;
  PinTo(0);
  for (const double end = WallSeconds() + atof(argv[2]); WallSeconds() < end;) Ping();
  const double start = WallSeconds();
  for (int i = 0; i < rounds; ++i) Ping();
  printf("%f\n", (WallSeconds() - start) / rounds * 1e6);
  return 0;
}
