#include "backends/ebpf/cpu_timer.h"

#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>
#include <thread>

#include "compat/file.h"
#include "model/backend_options.h"

namespace isoprof {
namespace {

// Within what perf_event_mlock_kb allows each CPU by default.
constexpr size_t kBufferSize = 256 << 10;
constexpr size_t kLargestRecord = 8 << 10;  // a mapping, with the longest path

perf_event_attr TimerAttributes(int64_t period_ns) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = period_ns;
  attributes.disabled = 1;
  // Ticks on an idle CPU, whose scheduler tick is off, would count towards throttling.
  attributes.exclude_idle = 1;
  attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 1;
  // Every side-band record then ends with its time.
  attributes.sample_type = PERF_SAMPLE_TIME;
  attributes.sample_id_all = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  attributes.watermark = 1;
  attributes.wakeup_watermark = kBufferSize / 4;
  return attributes;
}

Error TimerError(const char* action, int cpu) {
  const int code = errno;
  return SystemError(std::string("cannot ") + action + " CPU " + std::to_string(cpu), code);
}

}  // namespace

Result<std::vector<CpuTimer>> CpuTimer::OpenAll(int64_t period_ns, int program_fd) {
  perf_event_attr attributes = TimerAttributes(period_ns);
  std::vector<CpuTimer> timers;
  for (int cpu = 0; cpu < libbpf_num_possible_cpus(); ++cpu) {
    const auto fd = syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && errno == ENODEV) continue;  // offline
    if (fd < 0) return TimerError("open a perf timer on", cpu);
    CpuTimer& timer = timers.emplace_back();
    timer.fd_ = UniqueFd(static_cast<int>(fd));
    timer.buffer_ =
        UniqueMap(timer.fd(), 0, sysconf(_SC_PAGESIZE) + kBufferSize, PROT_READ | PROT_WRITE);
    if (!timer.buffer_.valid()) {
      Error error = TimerError("lock memory for the perf buffer of", cpu);
      error.message += "; raise `ulimit -l`";
      return error;
    }
    if (ioctl(timer.fd(), PERF_EVENT_IOC_SET_BPF, program_fd) != 0) {
      return TimerError("attach the BPF program to", cpu);
    }
  }
  if (timers.empty()) return Error{"cannot list the CPUs: is /sys mounted?"};
  return timers;
}

Status CpuTimer::Enable() {
  if (ioctl(fd(), PERF_EVENT_IOC_ENABLE, 0) == 0) return {};
  const int code = errno;
  return SystemError("cannot start a perf timer", code);
}

Status CpuTimer::SetPeriod(int64_t period_ns) {
  if (ioctl(fd(), PERF_EVENT_IOC_PERIOD, &period_ns) == 0) return {};
  const int code = errno;
  return SystemError("cannot change the period of a perf timer", code);
}

void CpuTimer::Disable() { ioctl(fd(), PERF_EVENT_IOC_DISABLE, 0); }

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

bool CpuTimer::MoveRecordsTo(SideBand& side_band) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(buffer_.data());
  const char* data = buffer_.data() + control->data_offset;
  const uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
  // The kernel tells of a loss only with this CPU's next record, which may never come.
  const bool had_room = head - control->data_tail <= kBufferSize - kLargestRecord;
  for (uint64_t tail = control->data_tail; tail < head;) {
    const size_t at = tail % kBufferSize;
    // Records are multiples of 8 bytes, so a header never wraps.
    const size_t size = reinterpret_cast<const perf_event_header*>(data + at)->size;
    if (size < sizeof(perf_event_header) + sizeof(uint64_t)) break;
    const size_t first = std::min(size, kBufferSize - at);
    side_band.Add(std::string(data + at, first).append(data, size - first));
    tail += size;
  }
  __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
  return had_room;
}

uint32_t KernelRateCap() {
  const auto text = ReadWholeFile("/proc/sys/kernel/perf_event_max_sample_rate");
  const uint64_t limit = text.ok() ? std::strtoul(text->c_str(), nullptr, 10) : kMaxRateHz;
  // The kernel counts timer ticks per scheduler tick, and throttles on reaching its share.
  return static_cast<uint32_t>(std::clamp<uint64_t>(limit / 2, 1, kMaxRateHz));
}

}  // namespace isoprof
