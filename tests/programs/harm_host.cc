// Loads libisoprof with dlopen, uses it roughly, and fails if it is harmed.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "../../userspace/include/isoprof/isoprof.h"
#include "work.h"

#define CALL(name) reinterpret_cast<decltype(&isoprof_##name)>(dlsym(g_library, "isoprof_" #name))

extern "C" FRAME void InParent() { SpinFor(0.2); }
extern "C" FRAME void InChild() { SpinFor(0.2); }

namespace {

void* g_library;

void Must(isoprof_status status) {
  if (status == ISOPROF_OK) return;
  fprintf(stderr, "%s\n", CALL(last_error)());
  _exit(1);
}

void PrintUse(const char* when) {
  const auto count = [](const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  long size = 0;
  long resident = 0;
  long shared = 0;
  // How much freed memory the allocator keeps depends on which cycles happened to name a sample.
  malloc_trim(0);
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  printf("descriptors_%s %td\nthreads_%s %td\nbytes_%s %ld\n", when, count("/proc/self/fd"), when,
         count("/proc/self/task"), when, (resident - shared) * getpagesize());
}

void Cycles(int count) {
  static std::atomic<bool> done;
  std::thread load([] {
    CALL(thread_register)("load");
    while (!done) Spin(1000);
  });
  // With only the leaf to name, a cycle stays short.
  isoprof_sampling_options options{};
  options.size = sizeof options;
  options.max_depth = 1;
  clockid_t load_clock{};
  pthread_getcpuclockid(load.native_handle(), &load_clock);
  long sampled = 0;
  for (int i = 0; i < count; ++i) {
    if (i == count / 4) usleep(50'000), PrintUse("before");
    // Most cycles end as soon as they can, since naming a sample takes milliseconds.
    const bool lingers = i % 8 == 0;
    options.period_us = lingers ? 100 : 20'000;
    Must(CALL(start)(&options));
    // By the load's own clock, since the recorder's start may keep it off the CPU for a while.
    for (const double end = SecondsOf(load_clock) + 0.003; lingers && SecondsOf(load_clock) < end;)
      usleep(500);
    Must(CALL(stop)());
    sampled += CALL(sampled_time)(0, ISOPROF_ANY_TAG, ISOPROF_ANY_TAG) > 0;
  }
  // A joined thread may still be listed for a moment.
  usleep(50'000);
  PrintUse("after");
  printf("sampled %ld\n", sampled);
  done = true;
  load.join();
}

void OwnHandler() {
  static std::atomic<int> calls;
  signal(SIGURG, [](int) { ++calls; });
  Must(CALL(start)(nullptr));
  InParent();
  printf("strays %d\n", calls.exchange(0));
  // After a rest, none of the sampler's signals is pending, with which the system would merge it.
  for (int i = 0; i < 100; ++i) usleep(3000), raise(SIGURG);
  printf("own %d\n", calls.load());
  Must(CALL(write)("parent.isoprof"));
}

void Threads() {
  Must(CALL(start)(nullptr));
  int refused = 0;
  for (int i = 0; i < 10'000; ++i) {
    std::thread([&] {
      refused += CALL(thread_register)("brief") != ISOPROF_OK;
      Spin(kSteps / 20);
      if (i % 2 == 0) CALL(thread_unregister)();
    }).join();
  }
  printf("refused %d\n", refused);
  std::thread([] {
    CALL(thread_register)("last");
    InParent();
  }).join();
  Must(CALL(write)("parent.isoprof"));
}

void Fork() {
  Must(CALL(start)(nullptr));
  if (const pid_t child = fork(); child != 0) {
    InParent();
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0) exit(1);
    return Must(CALL(write)("parent.isoprof"));
  }
  Must(CALL(start)(nullptr));
  CALL(thread_register)("child");
  InChild();
  Must(CALL(write)("child.isoprof"));
}

// Three generations, each of which uses the library, and then raises the signal for itself.
void HandlerInHeirs(const std::string& when) {
  static std::atomic<int> calls;
  if (when == "after-init") Must(CALL(init)(nullptr)), InParent();
  signal(SIGURG, [](int) { ++calls; });
  usleep(5000);
  for (int generation = 0; generation < 3; ++generation) {
    if (const pid_t child = generation == 0 ? 0 : fork(); child != 0) {
      int status = -1;
      _exit(waitpid(child, &status, 0) != child || status != 0);
    }
    Must(CALL(init)(nullptr));
    CALL(thread_register)("main");
    InChild();
    calls = 0;
    for (int i = 0; i < 20; ++i) usleep(3000), raise(SIGURG);
    printf("own_%d %d\n", generation, calls.load());
    fflush(stdout);
  }
}

}  // namespace

// It never stops or shuts down.
int main(int argc, char** argv) {
  if (argc < 3 || !(g_library = dlopen(argv[1], RTLD_NOW))) return 2;
  const std::string scenario = argv[2];
  if (scenario == "heirs") return HandlerInHeirs(argv[3]), 0;
  Must(CALL(init)(nullptr));
  if (scenario == "cycles") return Cycles(atoi(argv[3])), 0;
  CALL(thread_register)("main");
  if (scenario == "own-handler") OwnHandler();
  if (scenario == "threads") Threads();
  if (scenario == "fork") Fork();
  while (scenario == "spin") InParent();
}
