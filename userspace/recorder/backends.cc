#include "recorder/backends.h"

#include <chrono>
#include <thread>

#include "ebpf/bpf_backend.h"
#include "fallback/fallback.h"

namespace isoprof {
namespace {

// For a recorder that keeps the timeline alone.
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

Result<ChosenBackend> ChooseBackend(const RecorderOptions& options) {
  if (options.timeline_only) return ChosenBackend{std::make_unique<NoSampling>()};
  ChosenBackend chosen;
  if (options.sampling.backend != BackendChoice::kFallback) {
    auto bpf = CreateBpfBackend(options.sampling);
    if (bpf.ok()) return ChosenBackend{std::move(*bpf)};
    if (options.sampling.backend == BackendChoice::kBpf) return bpf.error();
    chosen.why_not_bpf = bpf.error().message;
  }
  ISOPROF_ASSIGN(chosen.backend, CreateFallbackBackend(options.sampling));
  return chosen;
}

}  // namespace isoprof
