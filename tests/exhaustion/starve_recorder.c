// Preloaded into `isoprof record`, this makes allocations fail from the fork of its command on.
// STARVE is "PLACE FOR_GOOD", as for FailAtPlace().
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "failing_malloc.h"

static long g_place = -1;
static int g_stays_starved;

static void AfterFork(void) { FailAtPlace(g_place, g_stays_starved); }

__attribute__((constructor)) static void Begin(void) {
  const char* setting = getenv("STARVE");
  if (!setting || sscanf(setting, "%ld %d", &g_place, &g_stays_starved) != 2) abort();
  unsetenv("LD_PRELOAD");
  pthread_atfork(NULL, AfterFork, NULL);
}

__attribute__((destructor)) static void End(void) {
  fprintf(stderr, "places %ld\n", StopFailing());
}
