// Waits in known ways, and prints for how long.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

FRAME void* Forever(void* unused) {
  for (;;) pause();
  return unused;
}

FRAME void LongSleep(void) {
  const double start = WallSeconds();
  usleep(700000);
  printf("LongSleep %f\n", WallSeconds() - start);
}

FRAME void BriefSleeps(void) {
  const double start = WallSeconds();
  for (int i = 0; i < 1000; ++i) usleep(500);
  printf("BriefSleeps %f\n", WallSeconds() - start);
}

FRAME void* Crowded(void* name) {
  const double start = WallSeconds();
  const double cpu = SpinFor(0.3);
  printf("%s_running %f\n%s_waiting %f\n", (char*)name, cpu, (char*)name,
         WallSeconds() - start - cpu);
  return NULL;
}

int main(int argc, char** argv) {
  NeedArguments(argc, 1, "waits_program all|forever");
  pthread_t thread;
  pthread_create(&thread, NULL, Forever, NULL);
  if (strcmp(argv[1], "forever") == 0) pthread_join(thread, NULL);
  LongSleep();
  BriefSleeps();
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  pthread_create(&thread, NULL, Crowded, "other");
  Crowded("main");
  return pthread_join(thread, NULL);
}
