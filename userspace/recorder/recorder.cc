#include "recorder/recorder.h"

#include <utility>

#include "base/units.h"
#include "compat/clock.h"
#include "ebpf/bpf_backend.h"
#include "recorder/pipeline.h"

namespace isoprof {
namespace {

// A short-lived process's files must be opened soon after it maps them.
constexpr int64_t kRoundInterval = 10 * kMillisecond;
// So that a recording left by a crash knows how long it ran.
constexpr int64_t kInfoInterval = 500 * kMillisecond;

class RecorderImpl final : public Recorder {
 public:
  RecorderImpl(const RecorderOptions& options, std::unique_ptr<Backend> backend, RecordSink& sink)
      : sink_(sink),
        backend_(std::move(backend)),
        pipeline_(sink, options.sampling.max_depth),
        info_{.backend = std::string(backend_->name()),
              .command = options.command,
              .mode = options.sampling.mode} {}

  Status AddTarget(uint32_t pid, TargetStart start) override {
    if (started_) return Attach(pid, start);
    waiting_.emplace_back(pid, start);
    return {};
  }

  Status Start() override {
    info_.start_ns = MonotonicNow();
    info_.start_unix_ns = UnixNow();
    ISOPROF_TRY(backend_->Start());
    started_ = true;
    for (const auto& [pid, start] : std::exchange(waiting_, {})) ISOPROF_TRY(Attach(pid, start));
    SendInfo(MonotonicNow());
    return {};
  }

  void Poll() override {
    backend_->Wait(kRoundInterval);
    const int64_t now_ns = Round();
    if (now_ns - info_.end_ns >= kInfoInterval) SendInfo(now_ns);
  }

  void Finish(int64_t cpu_time_ns) override {
    backend_->Stop();
    const int64_t now_ns = Round();
    pipeline_.Finish();
    info_.cpu_time_ns = cpu_time_ns;
    SendInfo(now_ns);
  }

  RecorderProgress progress() const override { return pipeline_.progress(); }

 private:
  Status Attach(uint32_t pid, TargetStart start) {
    // The changes so far, such as the fork that made this very process, are none of its own.
    Round();
    ISOPROF_TRY(backend_->AddTarget(pid, start));
    return pipeline_.Attach(pid);
  }

  int64_t Round() {
    const int64_t now_ns = MonotonicNow();
    pipeline_.BeginRound(now_ns);
    backend_->Drain(now_ns, pipeline_);
    pipeline_.EndRound();
    return now_ns;
  }

  void SendInfo(int64_t now_ns) {
    info_.rate_hz = backend_->rate_hz();
    info_.end_ns = now_ns;
    sink_.OnInfo(info_);
  }

  RecordSink& sink_;
  std::unique_ptr<Backend> backend_;
  Pipeline pipeline_;
  RunInfo info_;
  std::vector<std::pair<uint32_t, TargetStart>> waiting_;
  bool started_ = false;
};

}  // namespace

Result<std::unique_ptr<Recorder>> Recorder::Create(const RecorderOptions& options,
                                                   RecordSink& sink) {
  if (options.sampling.backend == BackendChoice::kFallback)
    return Error{"this build has no fallback backend"};
  ISOPROF_ASSIGN(std::unique_ptr<Backend> backend, CreateBpfBackend(options.sampling));
  return std::make_unique<RecorderImpl>(options, std::move(backend), sink);
}

}  // namespace isoprof
