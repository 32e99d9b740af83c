// A registered thread, FRAMES deep, spins on the cycle counter on the last CPU, and prints the
// median of the gaps that it sees, in microseconds, and how many there were a second. It can also
// interrupt itself with the least that each backend could do.
#include <bpf/bpf.h>
#include <isoprof/isoprof.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "base/units.h"
#include "compat/own_threads.h"
#include "compat/this_process.h"
#include "compat/ticks.h"
#include "ebpf/cpu_timer.h"
#include "model/backend.h"

namespace isoprof {
namespace {

constexpr int64_t kPeriod = PeriodOfRate(1000);

__attribute__((noinline)) void PrintGaps(double seconds) {
  const uint64_t first = ReadCycleCounter();
  const int64_t first_ns = MonotonicNow();
  // Meanwhile a recorder reads its symbols.
  while (MonotonicNow() - first_ns < 500 * kMillisecond) continue;
  const double per_us = static_cast<double>(ReadCycleCounter() - first) * kMicrosecond /
                        static_cast<double>(MonotonicNow() - first_ns);
  std::vector<uint64_t> gaps(1 << 18);
  size_t count = 0;
  const auto least = static_cast<uint64_t>(per_us);
  uint64_t last = ReadCycleCounter();
  const uint64_t end = last + static_cast<uint64_t>(seconds * 1e6 * per_us);
  for (uint64_t now = last; now < end && count < gaps.size(); last = now) {
    now = ReadCycleCounter();
    if (now - last > least) gaps[count++] = now - last;
  }
  gaps.resize(std::max<size_t>(count, 1));
  std::sort(gaps.begin(), gaps.end());
  std::printf("%f %f\n", static_cast<double>(gaps[gaps.size() / 2]) / per_us,
              static_cast<double>(count) / seconds);
}

// Each frame takes 224 bytes.
__attribute__((noinline)) int Descend(int frames, double seconds) {
  volatile char pad[200];
  pad[0] = 0;
  if (frames > 1) return Descend(frames - 1, seconds) + pad[0];
  PrintGaps(seconds);
  return pad[0];
}

Result<std::vector<CpuTimer>> StartEmptyProgram() {
  const bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
  const UniqueFd program(
      bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, "empty", "GPL", code, std::size(code), nullptr));
  ISOPROF_ASSIGN(auto timers, CpuTimer::OpenAll(kPeriod, program.get()));
  for (CpuTimer& timer : timers) ISOPROF_TRY(timer.Enable());
  return timers;
}

std::jthread StartEmptyHandler() {
  struct sigaction action {};
  action.sa_sigaction = [](int, siginfo_t*, void*) {};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGUSR2, &action, nullptr);
  return std::jthread([tid = CurrentTid()](const std::stop_token& stop) {
    for (auto next = std::chrono::steady_clock::now(); !stop.stop_requested();) {
      std::this_thread::sleep_until(next += std::chrono::nanoseconds(kPeriod));
      SignalThread(tid, SIGUSR2, nullptr);
    }
  });
}

Status Run(int frames, double seconds, const std::string& interrupter) {
  if (isoprof_init(nullptr) != ISOPROF_OK) return Error{isoprof_last_error()};
  isoprof_isolate_enter(isoprof_isolate_create("isolate"));
  std::vector<CpuTimer> timers;
  std::jthread signaller;
  if (interrupter == "empty-program") {
    ISOPROF_ASSIGN(timers, StartEmptyProgram());
  }
  if (interrupter == "empty-handler") signaller = StartEmptyHandler();
  cpu_set_t last{};
  CPU_SET(std::thread::hardware_concurrency() - 1, &last);
  if (sched_setaffinity(0, sizeof last, &last) != 0) return Error{"cannot move to the last CPU"};
  Descend(frames, seconds);
  return {};
}

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const isoprof::Status status =
      argc == 4 ? isoprof::Run(std::atoi(argv[1]), std::atof(argv[2]), argv[3])
                : isoprof::Error{"usage: pause_benchmark FRAMES SECONDS none|empty-program|empty-handler"};
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status.ok() ? 0 : 1;
}
