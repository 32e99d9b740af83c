#include "backends/ebpf/cpu_timer.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <string>
#include <thread>

#include "compat/file.h"
#include "model/backend_options.h"

namespace isoprof {
namespace {

// A process with ten libraries makes 3 KB of records, so all the buffers together hold the start of
// some 2,500 processes while the recorder gets no CPU. One CPU may do all that work.
constexpr size_t kBufferBudget = 8 << 20;
constexpr size_t kLargestBuffer = 4 << 20;
// What perf_event_mlock_kb allows each CPU by default.
constexpr size_t kUsualBuffer = 512 << 10;
constexpr size_t kSmallestBuffer = 64 << 10;

struct Counter {
  std::string_view name;
  uint32_t type;
  uint64_t config;
};
constexpr Counter kCounters[] = {
    {kFaultsEvent, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

perf_event_attr TimerAttributes(int64_t period_ns) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = period_ns;
  attributes.disabled = 1;
  // Ticks on an idle CPU, whose scheduler tick is off, would count towards throttling.
  attributes.exclude_idle = 1;
  // Every side-band record then ends with its time.
  attributes.sample_type = PERF_SAMPLE_TIME;
  attributes.sample_id_all = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  attributes.watermark = 1;
  attributes.wakeup_watermark = kSmallestBuffer / 2;
  return attributes;
}

Error TimerError(const char* action, uint32_t cpu) {
  const int code = errno;
  return SystemError(std::string("cannot ") + action + " CPU " + std::to_string(cpu), code);
}

}  // namespace

Result<std::vector<CpuTimer>> CpuTimer::OpenAll(const std::vector<uint32_t>& cpus,
                                                int64_t period_ns, int program_fd) {
  perf_event_attr attributes = TimerAttributes(period_ns);
  attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 1;
  std::vector<CpuTimer> timers;
  for (const uint32_t cpu : cpus) {
    const auto fd = syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && errno == ENODEV) continue;  // offline
    if (fd < 0) return TimerError("open a perf timer on", cpu);
    CpuTimer& timer = timers.emplace_back();
    timer.fd_ = UniqueFd(static_cast<int>(fd));
    timer.cpu_ = cpu;
    if (period_ns != 0 && ioctl(timer.fd(), PERF_EVENT_IOC_SET_BPF, program_fd) != 0) {
      return TimerError("attach the BPF program to", cpu);
    }
  }
  if (timers.empty()) return Error{"no CPU that /sys lists as online gives a perf timer"};
  ISOPROF_TRY(MapBuffers(timers));
  return timers;
}

// All buffers shrink together, so that the first CPUs do not take all the memory that may be
// locked.
Status CpuTimer::MapBuffers(std::vector<CpuTimer>& timers) {
  size_t size =
      std::clamp(std::bit_floor(kBufferBudget / timers.size()), kUsualBuffer, kLargestBuffer);
  const auto map = [&](CpuTimer& timer) {
    timer.buffer_ = UniqueMap(timer.fd(), 0, sysconf(_SC_PAGESIZE) + size, PROT_READ | PROT_WRITE);
    timer.reader_ = SideBandBuffer(reinterpret_cast<perf_event_mmap_page*>(timer.buffer_.data()));
    return timer.buffer_.valid();
  };
  while (!std::all_of(timers.begin(), timers.end(), map)) {
    const int code = errno;
    if (size == kSmallestBuffer)
      return Error{SystemError("cannot lock memory for the perf buffers", code).message +
                   "; raise `ulimit -l`"};
    for (CpuTimer& timer : timers) timer.buffer_ = UniqueMap();
    size /= 2;
  }
  return {};
}

Status CpuTimer::Confine(int cgroup_fd, int64_t period_ns, int program_fd) {
  perf_event_attr attributes = TimerAttributes(period_ns);
  second_ = UniqueFd(static_cast<int>(syscall(SYS_perf_event_open, &attributes, cgroup_fd, cpu_, -1,
                                              PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP)));
  if (!second_.valid() && errno == ENOENT)
    return Error{"the group lacks the perf_event controller of cgroup v2"};
  if (!second_.valid()) return TimerError("open a perf timer for the group on", cpu_);
  return AttachToSecond(program_fd);
}

Status CpuTimer::Count(const Measure& measure, int program_fd) {
  const bool is_each_fault = measure.event == kFaultsEvent;
  perf_event_attr attributes = TimerAttributes(is_each_fault ? 1 : measure.period);
  // It is never throttled, so it writes no record, and no fault need pay for reading the clock.
  if (is_each_fault) attributes.sample_type = 0;
  const auto counter = std::ranges::find(kCounters, measure.event, &Counter::name);
  if (counter == std::end(kCounters)) return Error{"perf has no event " + measure.event};
  attributes.type = counter->type;
  attributes.config = counter->config;
  attributes.exclude_idle = 0;
  // A counter that took turns with others would miss events, and nothing would tell.
  attributes.pinned = 1;
  second_ = UniqueFd(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, -1, cpu_, -1, PERF_FLAG_FD_CLOEXEC)));
  if (second_.valid()) return AttachToSecond(program_fd);
  if (errno != ENOENT && errno != EOPNOTSUPP) return TimerError("open a counter on", cpu_);
  return Error{"this machine has no hardware counter that can sample " + measure.event +
               ", as is usual in a virtual machine. Leave --event out to sample CPU time"};
}

Status CpuTimer::AttachToSecond(int program_fd) {
  // The kernel says so in a record when it throttles the timer.
  if (ioctl(second_.get(), PERF_EVENT_IOC_SET_OUTPUT, fd()) == 0 &&
      ioctl(second_.get(), PERF_EVENT_IOC_SET_BPF, program_fd) == 0)
    return {};
  return TimerError("attach the BPF program to", cpu_);
}

Status CpuTimer::Enable() {
  if (ioctl(fd(), PERF_EVENT_IOC_ENABLE, 0) != 0 ||
      (second_.valid() && ioctl(second_.get(), PERF_EVENT_IOC_ENABLE, 0) != 0))
    return TimerError("start a perf timer on", cpu_);
  // A pinned event that finds no room on its CPU reads as empty.
  uint64_t count = 0;
  if (!second_.valid() || read(second_.get(), &count, sizeof count) != 0) return {};
  return Error{"other programs hold all the hardware counters of CPU " + std::to_string(cpu_)};
}

Status CpuTimer::SetPeriod(int64_t period_ns) {
  if (ioctl(ticking_fd(), PERF_EVENT_IOC_PERIOD, &period_ns) == 0) return {};
  const int code = errno;
  return SystemError("cannot change the period of a perf timer", code);
}

void CpuTimer::Disable() {
  if (second_.valid()) ioctl(second_.get(), PERF_EVENT_IOC_DISABLE, 0);
  ioctl(fd(), PERF_EVENT_IOC_DISABLE, 0);
}

bool CpuTimer::HasStopped() const {
  const auto count = [&] {
    uint64_t value = 0;
    return read(fd(), &value, sizeof value) == sizeof value ? value : 0;
  };
  const uint64_t before = count();
  if (count() != before) return false;
  // A coarse clock, or one that is throttled, moves only with the scheduler's tick.
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  return count() == before;
}

uint32_t KernelRateCap() {
  const auto text = ReadWholeFile("/proc/sys/kernel/perf_event_max_sample_rate");
  const uint64_t limit = text.ok() ? std::strtoul(text->c_str(), nullptr, 10) : kMaxRateHz;
  // The kernel counts timer ticks per scheduler tick, and throttles on reaching its share.
  return static_cast<uint32_t>(std::clamp<uint64_t>(limit / 2, 1, kMaxRateHz));
}

}  // namespace isoprof
