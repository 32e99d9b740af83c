// Uses its CPU time in ways that have misled other samplers, and prints what each part really took.
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "work.h"

#define BUSY(name)                       \
  FRAME void* name(void* unused) {       \
    printf(#name " %f\n", SpinFor(0.4)); \
    return unused;                       \
  }
BUSY(Busy0);
BUSY(Busy1);
BUSY(Busy2);
BUSY(Busy3);
BUSY(Busy4);
BUSY(Busy5);
BUSY(Busy6);
BUSY(Busy7);

static void Crowd(void) {
  void* (*const bodies[])(void*) = {Busy0, Busy1, Busy2, Busy3, Busy4, Busy5, Busy6, Busy7};
  pthread_t threads[8];
  for (int i = 0; i < 8; ++i) pthread_create(&threads[i], NULL, bodies[i], NULL);
  for (int i = 0; i < 8; ++i) pthread_join(threads[i], NULL);
}

INLINED void SpinUntil(double end) {
  while (WallSeconds() < end) Spin(500);
}

#define BRIEF(name, seconds)                    \
  FRAME void* name(void* total) {               \
    const double start = ThreadSeconds();       \
    SpinUntil(WallSeconds() + (seconds));       \
    *(double*)total += ThreadSeconds() - start; \
    return NULL;                                \
  }
BRIEF(Brief300, 300e-6)
BRIEF(Brief900, 900e-6)
BRIEF(Brief1500, 1500e-6)

static void Brief(void) {
  void* (*const bodies[])(void*) = {Brief300, Brief300, Brief300, Brief900, Brief1500};
  double totals[3] = {0};
  pthread_t steady;
  pthread_create(&steady, NULL, Busy0, NULL);
  for (int i = 0; i < 6000; ++i) {
    pthread_t thread;
    pthread_create(&thread, NULL, bodies[i % 5], &totals[i % 5 < 3 ? 0 : i % 5 - 2]);
    pthread_join(thread, NULL);
  }
  pthread_join(steady, NULL);
  printf("Brief300 %f\nBrief900 %f\nBrief1500 %f\n", totals[0], totals[1], totals[2]);
}

FRAME void Tenth(double end) { SpinUntil(end); }
FRAME void Rest(double end) { SpinUntil(end); }

// In step with the clock, a round a millisecond. A round begins between the scheduler's ticks, at
// which a busy machine switches threads.
static void Periodic(void) {
  while (ThreadSeconds() < 2) {
    const double start = ((double)(long long)(WallSeconds() * 1e3 - 0.5) + 0.5) / 1e3;
    Tenth(start + 100e-6);
    Rest(start + 1e-3);
  }
}

FRAME void OnFiber(void) { SpinFor(0.3); }

FRAME void Fiber(void) {
  static char stack[64 << 10];
  ucontext_t caller, fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  fiber.uc_link = &caller;
  makecontext(&fiber, OnFiber, 0);
  swapcontext(&caller, &fiber);
}

// Nothing that is called from here keeps a frame pointer, so each leaves the register as it is.
FRAME void UnderJunk(void) { SpinFor(0.3); }

FRAME void Junk(void) {
  // What would pass for a frame record that returns into Crowd.
  const void* volatile record[2] = {NULL, (const char*)Crowd + 1};
  register const volatile void* frame __asm__(FRAME_REGISTER) = record;
  __asm__ volatile("" : "+r"(frame));
  UnderJunk();
  __asm__ volatile("" : : "r"(frame));
}

// The file is gone before a recorder can open it.
FRAME void UsePlugin(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW);
  if (!plugin || unlink(path) != 0) exit(1);
  void (*run)(void) = NULL;
  *(void**)&run = dlsym(plugin, "Run");
  printf("%s %zu\n", path, (size_t)run);
  run();
  dlclose(plugin);
}

FRAME void UseFirst(void) {
  UsePlugin("./first");
  KEEP_FRAME();
}

FRAME void UseSecond(void) {
  UsePlugin("./second");
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  NeedArguments(argc, 1, "habits_program crowd|brief|periodic|fiber|junk|plugins");
  if (strcmp(argv[1], "crowd") == 0) Crowd();
  if (strcmp(argv[1], "brief") == 0) Brief();
  if (strcmp(argv[1], "periodic") == 0) Periodic();
  if (strcmp(argv[1], "fiber") == 0) Fiber();
  if (strcmp(argv[1], "junk") == 0) Junk();
  if (strcmp(argv[1], "plugins") == 0) {
    UseFirst();
    UseSecond();
  }
  return 0;
}
