// The programs that `scripts/bench stress` records. Each first lets its parent, the recorder,
// finish starting up, and prints how much CPU time that took.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../programs/work.h"

static void Must(int holds, const char* what) {
  if (holds) return;
  perror(what);
  exit(1);
}

// Loads libraries/FIRST.so and those after it, and works in each. All stay loaded.
static void UseLibraries(int first, int count) {
  for (int number = first; number < first + count; ++number) {
    char path[64];
    snprintf(path, sizeof path, "libraries/%d.so", number);
    void* library = dlopen(path, RTLD_NOW);
    Must(library != NULL, path);
    ((void (*)(void))dlsym(library, "Enter"))();
  }
}

// It refers to nothing outside itself, so a copy of it runs at any address.
__attribute__((section("movable"), used)) static void Movable(void) { Spin(kSteps / 10); }
extern const char __start_movable[], __stop_movable[];

static int OpenBacking(const char* kind, int number) {
  if (strcmp(kind, "memfd") == 0) return memfd_create("code", 0);
  char path[64];
  snprintf(path, sizeof path, "code-%d", number);
  const int file = open(path, O_RDWR | O_CREAT, 0600);
  unlink(path);
  return file;
}

// Makes executable mappings, and works in each. All stay mapped.
static void UseMappings(const char* kind, int count) {
  const size_t page = getpagesize();
  const size_t bytes = __stop_movable - __start_movable;
  for (int number = 0; number < count; ++number) {
    char* code;
    if (strcmp(kind, "anonymous") == 0) {
      code = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      Must(code != MAP_FAILED, "mmap");
      munmap(code + page, page);  // Without a gap, the kernel would join neighbours.
      memcpy(code, __start_movable, bytes);
      Must(mprotect(code, page, PROT_READ | PROT_EXEC) == 0, "mprotect");
    } else {
      const int file = OpenBacking(kind, number);
      Must(write(file, __start_movable, bytes) > 0, kind);
      code = mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
      Must(code != MAP_FAILED, "mmap");
      close(file);
    }
    __builtin___clear_cache(code, code + bytes);
    ((void (*)(void))code)();
  }
}

// Returns when every process that had the pipe has closed its writing end.
static void Meet(const int ends[2]) {
  char byte;
  close(ends[1]);
  Must(read(ends[0], &byte, 1) == 0, "read");
}

// The children start their work together, and stay until the last has done it.
static void RunChildren(int count, int libraries) {
  int start[2], end[2];
  Must(pipe(start) == 0 && pipe(end) == 0, "pipe");
  for (int child = 0; child < count; ++child) {
    const pid_t pid = fork();
    Must(pid >= 0, "fork");
    if (pid > 0) continue;
    Meet(start);
    UseLibraries(child * libraries, libraries);
    Spin(kSteps);
    Meet(end);
    _exit(0);
  }
  Meet(start);
  Meet(end);
  for (int status; wait(&status) > 0;) Must(status == 0, "a child");
}

// Each call picks one of two callees, so that no stack comes twice.
#define STEP(name)                            \
  FRAME void name(int depth) {                \
    if (depth == 0) {                         \
      Spin(kSteps / 2);                       \
    } else {                                  \
      (rand() % 2 ? Left : Right)(depth - 1); \
    }                                         \
    KEEP_FRAME();                             \
  }
void Right(int depth);
STEP(Left)
STEP(Right)

static void* Sleep(void* unused) {
  for (;;) pause();
  return unused;
}

// Prints the share of a core that the other threads and the recorder use, while this thread works.
static void WorkBesideSleepers(int count) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  for (int i = 0; i < count; ++i) {
    pthread_t thread;
    Must(pthread_create(&thread, &small, Sleep, NULL) == 0, "pthread_create");
  }
  SpinFor(0.5);
  clockid_t recorder;
  clock_getcpuclockid(getppid(), &recorder);
  const double start = WallSeconds();
  const double recorder_before = SecondsOf(recorder);
  const double others_before = SecondsOf(CLOCK_PROCESS_CPUTIME_ID) - ThreadSeconds();
  SpinFor(2);
  const double others = SecondsOf(CLOCK_PROCESS_CPUTIME_ID) - ThreadSeconds() - others_before;
  printf("%f\n", (others + SecondsOf(recorder) - recorder_before) / (WallSeconds() - start));
}

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "stress_target JOB NUMBER");
  const char* job = argv[1];
  const int number = atoi(argv[2]);
  // Meanwhile the recorder reads the symbols of this program, the C library and the kernel.
  while (ThreadSeconds() < 0.4) Spin(100);
  clockid_t recorder;
  Must(clock_getcpuclockid(getppid(), &recorder) == 0, "the recorder's clock");
  printf("%f\n", SecondsOf(recorder));
  fflush(stdout);

  if (strcmp(job, "libraries") == 0) {
    UseLibraries(0, number);
  } else if (strcmp(job, "library") == 0) {
    UseLibraries(number, 1);
  } else if (strcmp(job, "processes") == 0) {
    RunChildren(number, 0);
  } else if (strcmp(job, "crowd") == 0) {
    RunChildren(number, 10);
  } else if (strcmp(job, "milliseconds") == 0) {
    SpinFor(number / 1e3);
  } else if (strcmp(job, "deep") == 0) {
    for (const double end = ThreadSeconds() + number; ThreadSeconds() < end;) Left(1000);
  } else if (strcmp(job, "sleepers") == 0) {
    WorkBesideSleepers(number);
  } else {
    UseMappings(job, number);
  }
  return 0;
}
