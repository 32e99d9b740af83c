// The recorder's half of sampling by signal, and of sampling allocations. The other half, in
// userspace/interrupter, runs inside each target: linked by a VM, or preloaded into a launched
// command.
#include <poll.h>

#include <cmath>
#include <map>
#include <optional>

#include "backends/fallback.h"
#include "backends/signal/ring_reader.h"
#include "base/units.h"
#include "compat/preload.h"
#include "compat/process.h"
#include "compat/process_watch.h"
#include "compat/shared_memory.h"
#include "compat/this_process.h"
#include "in_target/interrupter/interrupter.h"

namespace isoprof {
namespace {

constexpr double kMaxSignalRateHz = 20'000;
constexpr int64_t kExitCheckInterval = 100 * kMillisecond;

class SignalBackend final : public Backend {
 public:
  explicit SignalBackend(const BackendOptions& options) : options_(options) {
    (void)SetRate(options.rate_hz);
  }

  std::string_view name() const override {
    return options_.measure.is_time() ? "fallback" : "library";
  }
  uint32_t rate_hz() const override { return static_cast<uint32_t>(std::lround(options_.rate_hz)); }
  bool sees_every_change() const override { return false; }
  int64_t own_time_in_targets_ns() const override { return own_time_ns_; }

  Status PrepareLaunch(const std::string& program, Environment& environment) override {
    if (!options_.measure.is_time()) return {};
    // The preloaded library would fail on these in silence.
    ISOPROF_ASSIGN(const int signal, ParseSamplingSignal(TrustedEnvironment("ISOPROF_SIGNAL")));
    if (signal == 0)
      return Error{"ISOPROF_SIGNAL=none rules the fallback out; unset it, or use BPF"};
    ISOPROF_TRY(SharedMemory::Create(sizeof(isoprof_region)));
    return AddPreload(program, environment);
  }

  Status AddTarget(uint32_t pid, TargetStart start) override {
    if (start == TargetStart::kAtExec) return {};
    const auto target = targets_.find(pid);
    const Status asked =
        target != targets_.end()
            ? target->second.ring->Ask()
            : !options_.measure.is_time() ? Error{"--event allocations takes a program that links libisoprof. For any other, use --event page-faults"}
            : Error{
                  "without BPF, -p takes a program that links libisoprof. Run isoprof with sudo, "
                  "or launch the program with `isoprof record -- COMMAND`, the only way on macOS"};
    return asked.ok() ? asked
                      : Error{"cannot record process " + std::to_string(pid) + ": " +
                              asked.error().message};
  }

  Status SetRegion(uint32_t pid, const std::shared_ptr<isoprof_region>& region) override {
    Target& target = targets_[pid];
    target.ring = std::make_unique<RingReader>(pid, region, options_);
    if (pid != CurrentPid()) {
      auto watch = ProcessWatch::Open(pid);
      target.watch = watch.ok() ? std::move(*watch) : nullptr;
    }
    return stopped_ ? Status() : target.ring->Ask();
  }

  Status SetRecipe(uint32_t pid, const isoprof_recipe& recipe) override {
    if (const auto target = targets_.find(pid); target != targets_.end())
      target->second.ring->SetRecipe(recipe);
    return {};
  }

  Status SetRate(double rate_hz) override {
    clamped_ = rate_hz > kMaxSignalRateHz;
    options_.rate_hz = std::min(rate_hz, kMaxSignalRateHz);
    for (auto& [pid, target] : targets_) ISOPROF_TRY(target.ring->Ask());
    return {};
  }

  Status WakeOn(intptr_t handle) override {
    wake_fd_ = static_cast<int>(handle);
    return {};
  }

  Status Start() override { return {}; }

  void Stop() override {
    stopped_ = true;
    for (auto& [pid, target] : targets_) target.ring->StopAsking();
  }

  // A handler wakes nobody, so a ring that fills fast is looked at sooner.
  void Wait(int64_t timeout_ns) override {
    pollfd wake{wake_fd_, POLLIN, 0};
    poll(&wake, 1, fullest_ > 0.05 ? 1 : static_cast<int>(timeout_ns / kMillisecond));
  }

  void Drain(int64_t until_ns, CaptureSink& sink) override {
    const bool check_exits = until_ns >= next_exit_check_ns_;
    if (check_exits) next_exit_check_ns_ = until_ns + kExitCheckInterval;
    fullest_ = 0;
    for (auto next = targets_.begin(); next != targets_.end();) {
      auto& [pid, target] = *next;
      const bool ended =
          check_exits && pid != CurrentPid() && (!target.watch || target.watch->HasEnded());
      fullest_ = std::max(fullest_, target.ring->Drain(ended ? INT64_MAX : until_ns, sink));
      own_time_ns_ += target.ring->TakeInterrupterTime();
      if (ended) sink.OnProcessGone(pid);
      next = ended ? targets_.erase(next) : std::next(next);
    }
    if (const int64_t cost_us = own_time_ns_ / kMicrosecond;
        cost_us != told_cost_us_ && options_.measure.is_time())
      sink.OnTally("fallback.cost_us", cost_us - std::exchange(told_cost_us_, cost_us));
    if (options_.mode == Mode::kWall && !std::exchange(told_of_wall_, true))
      sink.OnLastingNote(
          "wall mode by signal ends sleep and poll early, with EINTR; use BPF for a program that "
          "does not call them again");
    if (std::exchange(clamped_, false)) {
      sink.OnLastingNote("the rate is clamped to " + FormatCount(rate_hz()) +
                         " Hz, the most that signals give");
    }
  }

 private:
  struct Target {
    std::unique_ptr<RingReader> ring;
    std::unique_ptr<ProcessWatch> watch;
  };

  BackendOptions options_;
  std::map<uint32_t, Target> targets_;
  int wake_fd_ = -1;
  double fullest_ = 0;
  int64_t own_time_ns_ = 0;
  int64_t told_cost_us_ = 0;
  int64_t next_exit_check_ns_ = 0;
  bool clamped_ = false;
  bool told_of_wall_ = false;
  bool stopped_ = false;
};

}  // namespace

Result<std::unique_ptr<Backend>> CreateFallbackBackend(const BackendOptions& options) {
  if (const auto blind = ObstacleToSeeingProcesses())
    return Error{blind->what + "; " + blind->cure};
  if (options.buffer_size > ISOPROF_MAX_RING_BYTES) {
    return Error{"the fallback's ring takes at most " + FormatSize(ISOPROF_MAX_RING_BYTES) +
                 "; lower --buffer-size"};
  }
  return std::make_unique<SignalBackend>(options);
}

std::vector<Finding> DiagnoseFallback() {
  if (const auto blind = ObstacleToSeeingProcesses()) return {*blind};
  const Result<std::string> library = FindPreloadLibrary();
  if (!library.ok())
    return {{Finding::Level::kObstacle, library.error().message, "install isoprof again"}};
  return {{Finding::Level::kFine, "commands are sampled by signal, through " + *library},
          {Finding::Level::kLimit,
           "no kernel frames, no static or setuid programs, and -p only for programs that link "
           "libisoprof",
           "use the bpf backend, on Linux"}};
}

}  // namespace isoprof
