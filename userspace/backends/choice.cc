#include "backends/choice.h"

#include <chrono>
#include <thread>

#include "backends/ebpf/bpf_backend.h"
#include "backends/fallback.h"

namespace isoprof {
namespace {

class NoSampling final : public Backend {
 public:
  std::string_view name() const override { return {}; }
  uint32_t rate_hz() const override { return 0; }
  Status AddTarget(uint32_t, TargetStart) override { return {}; }
  Status SetRegion(uint32_t, const std::shared_ptr<isoprof_region>&) override { return {}; }
  Status SetRate(double) override { return Error{"this recorder takes no samples"}; }
  Status WakeOn(intptr_t) override { return {}; }
  Status Start() override { return {}; }
  void Stop() override {}
  void Wait(int64_t timeout_ns) override {
    std::this_thread::sleep_for(std::chrono::nanoseconds(timeout_ns));
  }
  void Drain(int64_t, CaptureSink&) override {}
};

}  // namespace

std::unique_ptr<Backend> MakeBackendWithoutSampling() { return std::make_unique<NoSampling>(); }

Result<ChosenBackend> ChooseBackend(const BackendOptions& options) {
  const bool is_wide = options.scope.is_wide();
  if (is_wide && options.backend == BackendChoice::kFallback)
    return Error{"--all, --name and --cgroup take the bpf backend. Leave --backend out"};
  ChosenBackend chosen;
  // The library takes these samples itself, and they come through the fallback's ring.
  if (options.measure.event == kAllocationsEvent) {
    if (is_wide)
      return Error{"--event allocations takes a command or -p, and not --all, --name or --cgroup"};
    if (options.backend == BackendChoice::kBpf)
      return Error{"the library samples allocations itself, and not BPF; leave the backend out"};
    ISOPROF_ASSIGN(chosen.backend, CreateFallbackBackend(options));
    return chosen;
  }
  if (!options.measure.is_time()) {
    auto bpf = options.backend == BackendChoice::kFallback
                   ? Error{"the fallback samples only time; leave --backend out"}
                   : CreateBpfBackend(options);
    if (bpf.ok()) return ChosenBackend{std::move(*bpf)};
    return Error{"cannot record " + options.measure.event + " with BPF: " + bpf.error().message};
  }
  if (options.backend != BackendChoice::kFallback) {
    auto bpf = CreateBpfBackend(options);
    if (bpf.ok()) return ChosenBackend{std::move(*bpf)};
    if (options.backend == BackendChoice::kBpf || is_wide) return bpf.error();
    chosen.why_not_bpf = bpf.error().message;
  }
  ISOPROF_ASSIGN(chosen.backend, CreateFallbackBackend(options));
  return chosen;
}

}  // namespace isoprof
