// Spends SECONDS in each of THREADS threads named worker-N, and in a forked child that does not
// exec. Prints what each really took.
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum { kMaxThreads = 64 };
static double seconds;

FRAME void* InThread(void* name) {
  pthread_setname_np(pthread_self(), name);
  printf("%s %f\n", (char*)name, SpinFor(seconds));
  return NULL;
}

FRAME void InChild(void) {
  printf("InChild %f\n", SpinFor(seconds));
  exit(0);
}

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "family_program THREADS SECONDS");
  const int count = atoi(argv[1]);
  seconds = atof(argv[2]);
  if (count > kMaxThreads) return 2;
  if (fork() == 0) InChild();

  pthread_t threads[kMaxThreads];
  char names[kMaxThreads][24];
  for (int i = 0; i < count; ++i) {
    snprintf(names[i], sizeof names[i], "worker-%d", i);
    if (pthread_create(&threads[i], NULL, InThread, names[i]) != 0) return 1;
  }
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  int status = 0;
  return wait(&status) < 0 || status != 0;
}
