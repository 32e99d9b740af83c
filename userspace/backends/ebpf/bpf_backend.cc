#include "backends/ebpf/bpf_backend.h"

#include <fmt/format.h>
#include <sys/epoll.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <functional>
#include <random>
#include <thread>

#include "backends/ebpf/cgroups.h"
#include "backends/ebpf/cpu_timer.h"
#include "backends/ebpf/cpus.h"
#include "backends/ebpf/kernel_version.h"
#include "backends/ebpf/linux_scope.h"
#include "backends/ebpf/obstacles.h"
#include "backends/ebpf/programs.h"
#include "backends/ebpf/ring_records.h"
#include "backends/ebpf/side_band.h"
#include "backends/ebpf/sweeper.h"
#include "base/units.h"
#include "bpf/region.h"
#include "compat/clock.h"
#include "model/records.h"

namespace isoprof {
namespace {

constexpr int64_t kLongestCatchUp = 500 * kMillisecond;
constexpr int64_t kCountInterval = 250 * kMillisecond;
constexpr int64_t kLongestDelay = 10 * kMillisecond;
constexpr int64_t kLookInterval = 5 * kSecond;

// 32 MiB hold 25 ms of the deepest stacks at 1 kHz, and seconds of ordinary ones. A wide scope is
// sampled for long and at a low rate, so its ring is only as large as a second of those takes.
size_t RingSizeFor(const BackendOptions& options, size_t cpus) {
  constexpr size_t kUsual = size_t{32} << 20, kLeast = size_t{4} << 20, kRecord = 36 << 10;
  size_t size = options.buffer_size != 0 ? options.buffer_size : kUsual;
  if (options.buffer_size == 0 && options.scope.is_wide() && options.mode == Mode::kCpu &&
      options.measure.is_time())
    size = std::clamp(static_cast<size_t>(options.rate_hz) * cpus * kRecord, kLeast, kUsual);
  return std::bit_ceil(std::max<size_t>(size, sysconf(_SC_PAGESIZE)));
}

class BpfBackend final : public Backend {
 public:
  BpfBackend(Programs programs, std::unique_ptr<LinuxScope> scope, bool wall, Measure measure)
      : programs_(std::move(programs)),
        scope_(std::move(scope)),
        measure_(std::move(measure)),
        wall_(wall),
        lacks_sweep_(wall && !programs_.can_sweep()) {
    if (programs_.can_sweep()) sweeper_.emplace(programs_);
  }

  Status OpenTimers(const std::vector<uint32_t>& cpus, double rate_hz) {
    ISOPROF_TRY(SetRate(rate_hz));
    if (!measure_.is_time()) {
      ISOPROF_ASSIGN(timers_, CpuTimer::OpenAll(cpus, 0, -1));
      for (CpuTimer& timer : timers_)
        ISOPROF_TRY(timer.Count(measure_, programs_.tick_program_fd()));
    } else if (scope_ && scope_->cgroup_fd() >= 0) {
      confined_ = OpenTimersOfCgroup(cpus);
    }
    if (timers_.empty()) {
      ISOPROF_ASSIGN(timers_,
                     CpuTimer::OpenAll(cpus, PeriodOfRate(rate_hz_), programs_.tick_program_fd()));
    }
    epoll_ = UniqueFd(epoll_create1(EPOLL_CLOEXEC));
    for (const CpuTimer& timer : timers_) ISOPROF_TRY(Watch(timer.fd()));
    for (const CaptureRing& ring : programs_.rings())
      ISOPROF_TRY(Watch(ring.fd(), !wall_ && measure_.is_time()));
    return {};
  }

  std::string_view name() const override { return "bpf"; }
  uint32_t rate_hz() const override { return static_cast<uint32_t>(std::lround(rate_hz_)); }

  const ScopeWatch* scope() const override { return scope_.get(); }

  Status AddTarget(uint32_t pid, TargetStart start) override {
    if (start == TargetStart::kInScope) return programs_.AddTarget(pid);
    ISOPROF_TRY(
        programs_.SetTarget(pid, {.region = last_region_.first == pid ? last_region_.second : 0,
                                  .awaits_exec = start == TargetStart::kAtExec}));
    if (sweeper_ && start == TargetStart::kNow) sweeper_->FindSleepers();
    return {};
  }

  std::optional<std::vector<uint32_t>> ListTargets() override { return programs_.ListTargets(); }

  // A scope takes in such a process at its first tick.
  bool MayHaveMissedForks() override {
    has_skipped_forks_ =
        has_skipped_forks_ || (may_skip_ && !scope_ && programs_.CountSkipped().forks != 0);
    return has_skipped_forks_;
  }

  bool MakeUpForFork(uint32_t pid, uint32_t parent_pid) override {
    return programs_.MakeUpForFork(pid, parent_pid);
  }

  bool MakeUpForExec(uint32_t pid) override {
    // It may have been given its parent's recipe only after its exec.
    if (MayHaveMissedForks()) (void)programs_.SetRecipe(pid, {});
    // perf tells of an exec before its tracepoint comes, so a skip may be yet to happen.
    return may_skip_ && programs_.MakeUpForExec(pid) && programs_.CountSkipped().execs != 0;
  }

  Status SetRegion(uint32_t pid, const std::shared_ptr<isoprof_region>& region) override {
    const uint64_t address = region->header.address;
    last_region_ = {pid, address};
    return programs_.SetRegion(pid, address);
  }

  Status SetRecipe(uint32_t pid, const isoprof_recipe& recipe) override {
    return programs_.SetRecipe(pid, recipe);
  }

  Status SetRate(double rate_hz) override {
    const uint32_t cap = KernelRateCap();
    clamped_ = rate_hz > cap && measure_.is_time();
    rate_hz_ = clamped_ ? cap : rate_hz;
    programs_.SetPeriod(PeriodOfRate(rate_hz_));
    for (CpuTimer& timer : timers_) ISOPROF_TRY(timer.SetPeriod(PeriodOfRate(rate_hz_)));
    return {};
  }

  std::string KernelFunctionAt(uint64_t address) override {
    return programs_.KernelFunctionAt(address);
  }

  std::string CgroupPathOf(uint64_t id) override {
    const std::optional<isoprof_cgroup_path> path = programs_.CgroupPathOf(id);
    return path ? PathOfCgroup(*path) : std::string();
  }

  Status WakeOn(intptr_t handle) override { return Watch(static_cast<int>(handle)); }

  Status Start() override {
    for (CpuTimer& timer : timers_) ISOPROF_TRY(timer.Enable());
    if (sweeper_ && scope_) sweeper_->FindSleepers();
    return {};
  }

  void Stop() override {
    if (next_look_ns_ != INT64_MAX) LookAtCpus();
    next_look_ns_ = INT64_MAX;
    end_ns_ = std::min<uint64_t>(end_ns_, MonotonicNow() + programs_.clock_offset_ns());
    programs_.SetEnd(end_ns_);
    for (CpuTimer& timer : timers_) timer.Disable();
    CatchUp();
    next_count_ns_ = 0;
  }

  void CatchUp() override {
    if (sweeper_) sweeper_->BeginCatchingUp();
  }

  void Wait(int64_t timeout_ns) override {
    if (sweeper_ && sweeper_->is_under_way()) return;
    if (MonotonicNow() >= next_look_ns_) LookAtCpus();
    epoll_event events[16];
    const int count = epoll_wait(epoll_.get(), events, std::size(events),
                                 static_cast<int>(timeout_ns / kMillisecond));
    const auto is_from_tick = [](const epoll_event& event) { return event.data.u32 != 0; };
    if (count > 0 && std::all_of(events, events + count, is_from_tick))
      FallOutOfStep(std::min(timeout_ns, kLongestDelay));
  }

  bool Doze(int64_t timeout_ns) override {
    programs_.SetDozing(true);
    const bool is_quiet = RingWithOldest(UINT64_MAX) == nullptr;
    if (is_quiet) Wait(timeout_ns);
    programs_.SetDozing(false);
    return is_quiet;
  }

  void Drain(int64_t until_ns, CaptureSink& sink) override {
    const uint64_t until = until_ns + programs_.clock_offset_ns();
    SendFromRings(until, sink);
    if (sweeper_) Sweep(std::min(until, end_ns_), sink);
    ReportTrouble(sink);
  }

 private:
  Status OpenTimersOfCgroup(const std::vector<uint32_t>& cpus) {
    ISOPROF_ASSIGN(std::vector<CpuTimer> timers, CpuTimer::OpenAll(cpus, 0, -1));
    for (CpuTimer& timer : timers) {
      ISOPROF_TRY(
          timer.Confine(scope_->cgroup_fd(), PeriodOfRate(rate_hz_), programs_.tick_program_fd()));
    }
    timers_ = std::move(timers);
    return {};
  }

  // Work that starts at a tick may end before the next one, and a target on the same CPU would then
  // get that time too. A CPU makes at most one more capture meanwhile. Wall mode cannot afford the
  // delay, since thousands of threads may wake at once.
  void FallOutOfStep(int64_t most_ns) {
    std::uniform_int_distribution<int64_t> delay_ns(0, std::min(PeriodOfRate(rate_hz_), most_ns));
    std::this_thread::sleep_for(std::chrono::nanoseconds(delay_ns(random_)));
  }

  void SendFromRings(uint64_t until, CaptureSink& sink) {
    for (CpuTimer& timer : timers_) timer.MoveRecordsTo(side_band_);
    while (CaptureRing* ring = RingWithOldest(until)) SendOldest(*ring, sink);
    side_band_.Send(until, sink);
  }

  void SendOldest(CaptureRing& ring, CaptureSink& sink) {
    const std::span<const char> record = ring.Peek();
    side_band_.Send(TimeOfRecord(record), sink);
    SendRecord(record, programs_.clock_offset_ns(), sink);
    ring.Pop();
  }

  // A round takes one step, unless it is to catch up. Later captures wait in the rings meanwhile,
  // so before any could be lost, the rest is left to the next rounds. After Stop() there are no
  // later ones: a thread that wakes then leaves a capture with the time of the end.
  void Sweep(uint64_t until, CaptureSink& sink) {
    const int64_t deadline_ns = MonotonicNow() + kLongestCatchUp;
    const auto has_time = [&] {
      return until == end_ns_ || (MonotonicNow() < deadline_ns &&
                                  std::none_of(programs_.rings().begin(), programs_.rings().end(),
                                               std::mem_fn(&CaptureRing::IsHalfFull)));
    };
    do {
      sweeper_->Step(until);
      while (!programs_.sweep_ring().Peek().empty()) SendOldest(programs_.sweep_ring(), sink);
      SendFromRings(until, sink);
    } while (sweeper_->is_catching_up() && has_time());
  }

  // A new timer would take the privilege that the recorder has given up.
  void LookAtCpus() {
    misses_cpu_ = sysconf(_SC_NPROCESSORS_ONLN) > online_at_start_ ||
                  std::any_of(timers_.begin(), timers_.end(), std::mem_fn(&CpuTimer::HasStopped));
    next_look_ns_ = misses_cpu_ ? INT64_MAX : MonotonicNow() + kLookInterval;
  }

  // Edge-triggered: a ring that merely holds data must not end the wait.
  Status Watch(int fd, bool wakes_at_ticks = false) {
    epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.u32 = wakes_at_ticks}};
    if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) == 0) return {};
    const int code = epoll_.valid() ? errno : EMFILE;
    return SystemError("cannot wait on the rings", code);
  }

  CaptureRing* RingWithOldest(uint64_t until) {
    CaptureRing* oldest = nullptr;
    for (CaptureRing& ring : programs_.rings()) {
      const std::span<const char> record = ring.Peek();
      if (record.empty()) continue;
      const uint64_t time = TimeOfRecord(record);
      if (time <= until) {
        until = time;
        oldest = &ring;
      }
    }
    return oldest;
  }

  void ReportSkippedPages(CaptureSink& sink) {
    const uint64_t before = std::exchange(skipped_pages_, programs_.CountSkipped().pages);
    if (skipped_pages_ == before) return;
    sink.OnTally("pages.skipped_by_kernel", skipped_pages_ - before);
    sink.OnNote(
        "the kernel skipped some pages while it preempted isoprof's program, so the totals may be "
        "too low");
  }

  void ReportTrouble(CaptureSink& sink) {
    const isoprof_losses now = programs_.Losses();
    if (now.samples != reported_.samples || now.weight != reported_.weight) {
      sink.OnLoss(now.samples - reported_.samples,
                  static_cast<int64_t>(now.weight - reported_.weight));
    }
    if (const uint64_t count = now.targets - reported_.targets)
      sink.OnTally("processes.not_followed", count);
    if (now.waits != reported_.waits)
      sink.OnTally("waits.too_many_threads", now.waits - reported_.waits);
    if (const int code = sweeper_ ? sweeper_->TakeFailure() : 0)
      sink.OnNote(SystemError("threads that are still waiting may be missing", code).message);
    if (side_band_.TakeThrottled()) {
      sink.OnNote(
          measure_.is_time()
              ? "the kernel throttled the timers, so samples stand for several ticks, and brief "
                "threads may be missing; lower --rate"
              : "the kernel throttled the counter, so the totals are too low; raise --period");
      // The kernel's limit has been lowered since the rate was set.
      if (measure_.is_time() && KernelRateCap() < rate_hz_) (void)SetRate(rate_hz_);
    }
    if (std::exchange(lacks_sweep_, false))
      sink.OnLastingNote(
          "waits that began before the recording or outlast it are missing; they take Linux 5.18");
    if (const Status confined = std::exchange(confined_, {}); !confined.ok())
      sink.OnLastingNote("other groups are interrupted too, though not sampled: " +
                         confined.error().message);
    reported_ = now;
    if (MonotonicNow() >= next_count_ns_) {
      next_count_ns_ = MonotonicNow() + kCountInterval;
      const uint64_t before = std::exchange(taken_, programs_.Taken());
      if (taken_ != before) sink.OnTally("samples.taken", taken_ - before);
      if (may_skip_ && measure_.event == kFaultsEvent) ReportSkippedPages(sink);
    }
    if (std::exchange(misses_cpu_, false)) {
      sink.OnLastingNote(
          "a CPU went offline or came online, as in a suspend, and is not sampled since; start a "
          "new recording");
    }
    if (std::exchange(clamped_, false)) {
      sink.OnLastingNote(
          fmt::format("the rate is clamped to {} Hz, half of kernel.perf_event_max_sample_rate, to "
                      "avoid throttling",
                      rate_hz()));
    }
  }

  Programs programs_;
  const std::unique_ptr<LinuxScope> scope_;
  Status confined_;
  std::optional<Sweeper> sweeper_;
  const Measure measure_;
  const bool wall_;
  bool lacks_sweep_;
  uint64_t end_ns_ = UINT64_MAX;  // on the kernel's clock
  double rate_hz_ = 0;
  bool clamped_ = false;
  const int64_t online_at_start_ = sysconf(_SC_NPROCESSORS_ONLN);
  int64_t next_look_ns_ = MonotonicNow() + kLookInterval;
  bool misses_cpu_ = false;
  std::vector<CpuTimer> timers_;
  UniqueFd epoll_;
  std::minstd_rand random_{std::random_device()()};
  SideBand side_band_{programs_.clock_offset_ns()};
  std::pair<uint32_t, uint64_t> last_region_;
  isoprof_losses reported_{};
  uint64_t taken_ = 0;
  const bool may_skip_ = RunningKernel() >= KernelVersion{7, 0, 0};
  bool has_skipped_forks_ = false;
  uint64_t skipped_pages_ = 0;
  int64_t next_count_ns_ = 0;
};

}  // namespace

Result<std::unique_ptr<Backend>> CreateBpfBackend(const BackendOptions& options) {
  for (const Finding& finding : CheckBpfPrerequisites()) {
    if (finding.level == Finding::Level::kObstacle)
      return Error{finding.what + "; " + finding.cure};
  }
  const bool wall = options.mode == Mode::kWall;
  ISOPROF_ASSIGN(const std::vector<uint32_t> cpus, OnlineCpus());
  ISOPROF_ASSIGN(std::unique_ptr<LinuxScope> scope, LinuxScope::Open(options.scope));
  isoprof_settings settings{RingSizeFor(options, cpus.size()), options.registered_only,
                            options.follow_children, wall, wall};
  settings.wakers = wall && options.finds_wakers;
  settings.faults = options.measure.event == kFaultsEvent;
  settings.counter = options.measure.unit == Unit::kEvents;
  settings.page_size = sysconf(_SC_PAGESIZE);
  settings.period = options.measure.period;
  if (scope) scope->AddTo(settings);
  ISOPROF_ASSIGN(Programs programs, Programs::Load(settings, cpus));
  auto backend =
      std::make_unique<BpfBackend>(std::move(programs), std::move(scope), wall, options.measure);
  ISOPROF_TRY(backend->OpenTimers(cpus, options.rate_hz));
  return backend;
}

}  // namespace isoprof
