#include "recorder/backends.h"

#include <chrono>
#include <thread>

#include "ebpf/bpf_backend.h"

namespace isoprof {
namespace {

// For a recorder that keeps the timeline alone.
class NoSampling final : public Backend {
 public:
  std::string_view name() const override { return {}; }
  uint32_t rate_hz() const override { return 0; }
  Status AddTarget(uint32_t, TargetStart) override { return {}; }
  Status SetRegion(uint32_t, uint64_t) override { return {}; }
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

Result<std::unique_ptr<Backend>> CreateBackend(const RecorderOptions& options) {
  if (options.timeline_only) return std::make_unique<NoSampling>();
  if (options.sampling.backend == BackendChoice::kFallback)
    return Error{"this build has no fallback backend"};
  if (options.sampling.mode == Mode::kWall) return Error{"the BPF backend has no wall mode"};
  return CreateBpfBackend(options.sampling);
}

}  // namespace isoprof
