// Thousands of threads that sleep, each under 32 KB of stack.
//   wake COUNT SECONDS  all sleep so long, and then wake at once
//   stay COUNT SECONDS  all sleep until the process ends, after so long
//   work COUNT SECONDS  two of them wake, one after the other, and work so long
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static pthread_barrier_t g_asleep, g_wake;
static sem_t g_turn, g_done;
static double g_seconds;
static int g_turns;

FRAME double FirstToWake(double seconds) { return SpinFor(seconds); }
FRAME double SecondToWake(double seconds) { return SpinFor(seconds); }

FRAME void Asleep(const char* how) {
  if (strcmp(how, "work") != 0) {
    pthread_barrier_wait(&g_wake);
    KEEP_FRAME();
    return;
  }
  while (sem_wait(&g_turn) != 0) continue;
  if (g_turns++ == 0) {
    printf("FirstToWake %f\n", FirstToWake(g_seconds));
  } else {
    printf("SecondToWake %f\n", SecondToWake(g_seconds));
  }
  sem_post(&g_done);
  for (;;) pause();
}

FRAME void* Sleeper(void* how) {
  char stack[32 << 10];
  memset(stack, 1, sizeof stack);
  __asm__ volatile("" : : "r"(stack) : "memory");
  pthread_barrier_wait(&g_asleep);
  Asleep(how);
  __asm__ volatile("" : : "r"(stack) : "memory");
  return NULL;
}

static void SleepFor(double seconds) {
  for (const double end = WallSeconds() + seconds; WallSeconds() < end;) usleep(10000);
}

int main(int argc, char** argv) {
  NeedArguments(argc, 3, "sleepers_program wake|stay|work COUNT SECONDS");
  const int count = atoi(argv[2]);
  g_seconds = atof(argv[3]);
  pthread_barrier_init(&g_asleep, NULL, count + 1);
  pthread_barrier_init(&g_wake, NULL, count + 1);
  sem_init(&g_turn, 0, 0);
  sem_init(&g_done, 0, 0);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 192 << 10);
  pthread_t* threads = calloc(count, sizeof *threads);
  for (int i = 0; i < count; ++i) {
    if (pthread_create(&threads[i], &small, Sleeper, argv[1]) != 0) return 1;
  }
  pthread_barrier_wait(&g_asleep);
  printf("asleep %d\n", count);
  fflush(stdout);

  if (strcmp(argv[1], "work") == 0) {
    for (int turn = 0; turn < 2; ++turn) {
      SleepFor(0.3);
      sem_post(&g_turn);
      while (sem_wait(&g_done) != 0) continue;
    }
    return 0;
  }
  SleepFor(g_seconds);
  if (strcmp(argv[1], "stay") == 0) return 0;
  pthread_barrier_wait(&g_wake);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  return 0;
}
