// Does what profilers are known to break, and fails if it is harmed. It links nothing of isoprof.
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>

#include "work.h"

namespace {

void Need(bool holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "harmed: %s\n", what);
  _exit(1);
}

void WaitFor(pid_t child) {
  int status = -1;
  Need(waitpid(child, &status, 0) == child && status == 0, "a child failed");
}

long Wakeups() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace

extern "C" FRAME void Busy(double seconds) { printf("Busy %f\n", SpinFor(seconds)); }
extern "C" FRAME double Burst() { return SpinFor(0.003); }
extern "C" FRAME void Rest() {
  poll(nullptr, 0, 3);
  KEEP_FRAME();
}
extern "C" FRAME void KeepErrno(int) {
  errno = EDOM;
  for (int i = 0; i < 200; ++i) Spin(kSteps);
  Need(errno == EDOM, "errno changed");
}

namespace {

void Sleepers() {
  int pipe_ends[2];
  Need(pipe(pipe_ends) == 0, "no pipe");
  const auto sleeper = [](auto block) {
    return std::thread([block] {
      // Its start-up is CPU time, for which it may be sampled.
      usleep(50'000);
      const long before = Wakeups();
      Need(block(), "a blocking call failed");
      Need(Wakeups() - before < 5, "a sleeper was woken");
    });
  };
  char byte = 0;
  const timespec pause{0, 400'000'000};
  std::thread threads[] = {sleeper([&] { return read(pipe_ends[0], &byte, 1) == 1; }),
                           sleeper([] { return poll(nullptr, 0, 400) == 0; }),
                           sleeper([&] { return nanosleep(&pause, nullptr) == 0; })};
  Busy(0.5);
  Need(write(pipe_ends[1], "x", 1) == 1, "no write");
  for (std::thread& thread : threads) thread.join();
}

void Bursts() {
  double seconds = 0;
  for (; seconds < 0.8; Rest()) seconds += Burst();
  printf("Burst %f\n", seconds);
}

void TakeOver() {
  static std::atomic<int> own;
  SpinFor(0.1);
  struct sigaction action {};
  action.sa_sigaction = [](int, siginfo_t* info, void*) { own += info->si_code == SI_TKILL; };
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGURG, &action, nullptr);
  Busy(0.3);
  for (int i = 0; i < 100; ++i) raise(SIGURG);
  Need(own == 100, "its own signals were lost");
}

// A handler that came later could displace that of a libisoprof which the program starts at once.
void EarlyHandler() {
  int early = 0;
  for (int i = 0; i < 500; ++i) {
    signal(SIGURG, SIG_DFL);
    const pid_t child = fork();
    if (child == 0) _exit(signal(SIGURG, SIG_DFL) == SIG_DFL);
    int status = -1;
    early += waitpid(child, &status, 0) == child && status == 0;
  }
  printf("early %d\n", early);
}

// As a handler that was set with signal() calls the one before it, with whatever the registers
// hold.
void ChainWithoutInfo() {
  SpinFor(0.05);
  struct sigaction old {};
  sigaction(SIGURG, nullptr, &old);
  Need(old.sa_handler != SIG_DFL, "no handler is set");
  void* read_only = mmap(nullptr, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0);
  for (int i = 0; i < 100; ++i) old.sa_sigaction(SIGURG, static_cast<siginfo_t*>(read_only), &old);
  Busy(0.2);
}

void ResetSignals() {
  SpinFor(0.1);
  for (int number = 1; number < SIGRTMIN; ++number) signal(number, SIG_DFL);
  Busy(0.3);
}

void BlockSignals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  Busy(0.4);
}

void SmallStacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  pthread_t thread;
  const auto run = [](void*) -> void* { return KeepErrno(0), nullptr; };
  Need(pthread_create(&thread, &attributes, run, nullptr) == 0, "no thread");
  pthread_join(thread, nullptr);

  // Room for its own signal's frame, for a second one, and for little else; below it, a guard.
  const size_t page = getpagesize();
  const size_t size = 2 * sysconf(_SC_MINSIGSTKSZ) + 2048;
  void* memory = mmap(nullptr, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  mprotect(memory, page, PROT_NONE);
  const stack_t stack{static_cast<char*>(memory) + page, 0, size};
  Need(sigaltstack(&stack, nullptr) == 0, "no alternate stack");
  struct sigaction action {};
  action.sa_handler = KeepErrno;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  raise(SIGUSR1);
}

void LargeFork() {
  constexpr size_t kSize = size_t{2} << 30;
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  madvise(memory, kSize, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < kSize; at += 4096) static_cast<volatile char*>(memory)[at] = 1;
  const pid_t child = fork();
  if (child == 0) Busy(0.2), exit(0);
  WaitFor(child);
}

void Execs() {
  const int left = getenv("EXECS_LEFT") ? atoi(getenv("EXECS_LEFT")) : 1000;
  if (left == 0) return Busy(0.2);
  Spin(kSteps / 2);
  setenv("EXECS_LEFT", std::to_string(left - 1).c_str(), 1);
  execl("/proc/self/exe", "harm_program", "execs", nullptr);
  Need(false, "exec failed");
}

void Loops() {
  const auto loop = [](auto step) {
    return std::thread([step] {
      while (ThreadSeconds() < 0.3) {
        for (int i = 0; i < 100; ++i) step();
      }
    });
  };
  std::thread threads[] = {loop([] {
                             for (size_t size = 1; size < 1'000'000; size *= 2) {
                               void* volatile block = malloc(size);
                               free(block);
                             }
                           }),
                           loop([] {
                             try {
                               throw std::runtime_error("thrown");
                             } catch (const std::exception&) {
                             }
                           }),
                           loop([] {
                             void* library = dlopen("libz.so.1", RTLD_NOW);
                             Need(library && dlclose(library) == 0, "dlopen failed");
                           })};
  for (std::thread& thread : threads) thread.join();
}

void MainThreadExits() {
  std::thread([] { Busy(0.1); }).detach();
  SpinFor(0.05);
  pthread_exit(nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  NeedArguments(argc, 1, "harm_program SCENARIO");
  const std::map<std::string, void (*)()> scenarios = {
      {"sleepers", Sleepers},  {"bursts", Bursts},
      {"take-over", TakeOver}, {"reset", ResetSignals},
      {"block", BlockSignals}, {"stacks", SmallStacks},
      {"fork", LargeFork},     {"execs", Execs},
      {"loops", Loops},        {"main-exits", MainThreadExits},
      {"early", EarlyHandler}, {"chain", ChainWithoutInfo}};
  scenarios.at(argv[1])();
}
