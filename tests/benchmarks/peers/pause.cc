// A registered thread, FRAMES deep, spins on the cycle counter on the last CPU, and notes the gaps
// that it sees. Meanwhile it interrupts itself with the least that a backend could do. A noisy
// machine slows all who interrupt it alike, and each is told apart by its period. Prints the median
// gap, in microseconds, for its own period and for each that is given.
#include <bpf/bpf.h>
#include <isoprof/isoprof.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "backends/ebpf/cpu_timer.h"
#include "backends/ebpf/cpus.h"
#include "base/units.h"
#include "compat/own_threads.h"
#include "compat/this_process.h"
#include "compat/ticks.h"

namespace isoprof {
namespace {

constexpr int64_t kPeriod = 1'213'000;

struct Gap {
  double at_us;
  double length_us;
};

__attribute__((noinline)) std::vector<Gap> FindGaps() {
  const uint64_t first = ReadCycleCounter();
  const int64_t first_ns = MonotonicNow();
  // Meanwhile a recorder reads its symbols.
  while (MonotonicNow() - first_ns < 400 * kMillisecond) continue;
  const double per_us = static_cast<double>(ReadCycleCounter() - first) * kMicrosecond /
                        static_cast<double>(MonotonicNow() - first_ns);
  std::vector<Gap> gaps(1 << 16);
  size_t count = 0;
  const auto least = static_cast<uint64_t>(per_us);
  uint64_t last = ReadCycleCounter();
  const uint64_t end = last + static_cast<uint64_t>(1e6 * per_us);
  for (uint64_t now = last; now < end && count < gaps.size(); last = now) {
    now = ReadCycleCounter();
    if (now - last > least) {
      gaps[count++] = {static_cast<double>(last - first) / per_us,
                       static_cast<double>(now - last) / per_us};
    }
  }
  gaps.resize(count);
  return gaps;
}

// Each frame takes 224 bytes.
__attribute__((noinline)) void Descend(int frames, std::vector<Gap>& gaps) {
  volatile char pad[192];
  pad[0] = 0;
  if (frames > 1) {
    Descend(frames - 1, gaps);
  } else {
    gaps = FindGaps();
  }
  pad[1] = pad[0];
}

// Of the gaps that have another one and two periods before them, and after them.
Result<double> MedianAt(const std::vector<Gap>& gaps, double period_us) {
  constexpr double kSlackUs = 40;
  std::vector<double> lengths;
  for (const Gap& gap : gaps) {
    const auto has_echo = [&](int periods) {
      const double at_us = gap.at_us + periods * period_us;
      const auto next = std::ranges::lower_bound(gaps, at_us - kSlackUs, {}, &Gap::at_us);
      return next != gaps.end() && next->at_us < at_us + kSlackUs;
    };
    if (std::ranges::all_of(std::array{-2, -1, 1, 2}, has_echo)) lengths.push_back(gap.length_us);
  }
  if (lengths.size() < 50)
    return Error{"too few gaps have the period " + std::to_string(period_us)};
  std::ranges::sort(lengths);
  return lengths[lengths.size() / 2];
}

Result<std::vector<CpuTimer>> StartEmptyProgram() {
  const bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
  const UniqueFd program(
      bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, "empty", "GPL", code, std::size(code), nullptr));
  ISOPROF_ASSIGN(const std::vector<uint32_t> cpus, OnlineCpus());
  ISOPROF_ASSIGN(auto timers, CpuTimer::OpenAll(cpus, kPeriod, program.get()));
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

Status Run(int frames, const std::string& interrupter, std::span<char*> periods) {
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
  std::vector<Gap> gaps;
  Descend(frames, gaps);
  std::vector<double> periods_us{kPeriod / 1e3};
  for (const char* period : periods) periods_us.push_back(std::atof(period));
  for (const double period_us : periods_us) {
    ISOPROF_ASSIGN(const double median, MedianAt(gaps, period_us));
    std::printf("%f\n", median);
  }
  return {};
}

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const isoprof::Status status =
      argc >= 3 ? isoprof::Run(std::atoi(argv[1]), argv[2], {argv + 3, argv + argc})
                : isoprof::Error{
                      "usage: pause_benchmark FRAMES empty-program|empty-handler PERIOD_US..."};
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status.ok() ? 0 : 1;
}
