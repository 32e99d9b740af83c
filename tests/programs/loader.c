// Loads libraries that have a function Run(SECONDS), and runs them.
//
//   loader run SECONDS LIBRARY...   runs each, and keeps all loaded until its input ends
//   loader crowd COUNT FOLDER       starts so many of those together, each on FOLDER/N.so for ten N
//   loader swap FIRST SECOND        stops its parent, floods the kernel's records, and swaps the
//   two
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static void* Load(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library) return library;
  fprintf(stderr, "%s\n", dlerror());
  exit(1);
}

static void RunFor(void* library, double seconds) {
  ((void (*)(double))dlsym(library, "Run"))(seconds);
}

static void AwaitEnd(int fd) {
  for (char byte; read(fd, &byte, 1) > 0;) {
  }
}

static int Crowd(const char* self, int count, const char* folder) {
  int start[2], done[2], stay[2];
  if (pipe(start) != 0 || pipe(done) != 0 || pipe(stay) != 0) return 1;
  for (int i = 0; i < count; ++i) {
    if (fork() != 0) continue;
    char paths[10][256];
    char* words[14] = {(char*)self, "run", "0.0005"};
    for (int k = 0; k < 10; ++k) {
      snprintf(paths[k], sizeof paths[k], "%s/%d.so", folder, 10 * i + k);
      words[3 + k] = paths[k];
    }
    dup2(stay[0], STDIN_FILENO);
    dup2(done[1], STDOUT_FILENO);
    close(start[1]);
    close(done[1]);
    close(stay[1]);
    AwaitEnd(start[0]);
    execv(self, words);
    _exit(1);
  }
  close(start[1]);
  close(done[1]);
  AwaitEnd(done[0]);
  close(stay[1]);
  int failed = 0;
  for (int status; wait(&status) > 0;) failed |= status != 0;
  return failed;
}

static int Swap(const char* first, const char* second) {
  void* library = Load(first);
  const void* place = dlsym(library, "Run");
  RunFor(library, 0.2);
  cpu_set_t one_cpu;
  CPU_ZERO(&one_cpu);
  CPU_SET(sched_getcpu(), &one_cpu);
  sched_setaffinity(0, sizeof one_cpu, &one_cpu);
  kill(getppid(), SIGSTOP);
  for (int i = 0; i < 200000; ++i)
    munmap(mmap(0, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
  dlclose(library);
  library = Load(second);
  RunFor(library, 0.5);
  kill(getppid(), SIGCONT);
  RunFor(library, 0.5);
  return dlsym(library, "Run") != place;
}

int main(int argc, char** argv) {
  if (argc == 4 && strcmp(argv[1], "crowd") == 0) return Crowd(argv[0], atoi(argv[2]), argv[3]);
  if (argc == 4 && strcmp(argv[1], "swap") == 0) return Swap(argv[2], argv[3]);
  if (argc < 4) NeedArguments(argc, 3, "loader run|crowd|swap ...");
  for (int i = 3; i < argc; ++i) RunFor(Load(argv[i]), atof(argv[2]));
  close(STDOUT_FILENO);
  AwaitEnd(STDIN_FILENO);
  return 0;
}
