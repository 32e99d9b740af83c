#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "tests/programs/vm/vm.h"

// ---- Three phases, a request for a snapshot in the second, and a crash ----

SPINNER(Early)
SPINNER(SlowFrame)
SPINNER(LastWords)

void Stumble(const char* unused) {
  (void)unused;
  isoprof_isolate_enter(isoprof_isolate_create("page"));
  Begin("vm", "whole life");
  Early(0.2);
  SlowFrame(1.5);
  isoprof_request_snapshot(isoprof_intern("slow \033[31mframe"));
  LastWords(1.5);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(SIGSEGV, SIG_DFL);  // in place of a sanitizer's handler
  raise(SIGSEGV);
}

// ---- Threads, isolates, libraries, generated code and stacks, none of which lasts ----

static void Descend(unsigned path, int depth, char* code);

#define TURN(name)                                        \
  FRAME void name(unsigned path, int depth, char* code) { \
    Descend(path, depth, code);                           \
    KEEP_FRAME();                                         \
  }
TURN(GoLeft)   // NOLINT(misc-no-recursion)
TURN(GoRight)  // NOLINT(misc-no-recursion)

static void Descend(unsigned path, int depth, char* code) {  // NOLINT(misc-no-recursion)
  if (depth == 0) {
    CallAdded(code);
  } else {
    (path % 2 == 0 ? GoLeft : GoRight)(path / 2, depth - 1, code);
  }
  KEEP_FRAME();
}

static void* Gust(void* argument) {
  const int number = *(const int*)argument;
  char name[32];
  snprintf(name, sizeof name, "gust %d", number);
  isoprof_thread_register(name);
  const isoprof_isolate isolate = isoprof_isolate_create(name);
  const isoprof_scope scope = isoprof_isolate_enter(isolate);
  char* code = Generate();
  isoprof_code_add(code, CodeSize(), name);
  void* library = dlopen(number % 2 == 0 ? "libm.so.6" : "libresolv.so.2", RTLD_NOW);
  Need(library != NULL, "load a library");
  Mark("gust", number);
  for (unsigned turn = 0; turn < 10; ++turn) {
    const isoprof_span span = Begin("vm", "turn");
    Descend(((unsigned)number * 10 + turn) * 2654435761u, 24, code);
    isoprof_span_end(span);
  }
  dlclose(library);
  isoprof_code_remove(code);
  munmap(code, CodeSize());
  isoprof_isolate_exit(scope);
  isoprof_isolate_destroy(isolate);
  return NULL;
}

void Storm(const char* seconds) {
  const isoprof_span span = Begin("vm", "storm");
  int gusts = 0;
  for (const double end = WallSeconds() + strtod(seconds, NULL); WallSeconds() < end; ++gusts) {
    pthread_t thread;
    Need(pthread_create(&thread, NULL, Gust, &gusts) == 0, "start a thread");
    pthread_join(thread, NULL);
  }
  isoprof_span_end(span);
  printf("gusts %d\ncpu %f\n", gusts, SecondsOf(CLOCK_PROCESS_CPUTIME_ID));
}
