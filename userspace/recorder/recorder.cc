#include "recorder/recorder.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "backends/choice.h"
#include "base/units.h"
#include "compat/clock.h"
#include "compat/priority.h"
#include "compat/process_watch.h"
#include "compat/this_process.h"
#include "recorder/pipeline.h"

namespace isoprof {
namespace {

// A short-lived process's files must be opened soon after it maps them.
constexpr int64_t kRoundInterval = 10 * kMillisecond;
constexpr int64_t kLongestDoze = 250 * kMillisecond;
// So that a recording left by a crash knows how long it ran.
constexpr int64_t kInfoInterval = 500 * kMillisecond;
// Beside a longer run, the time that names take is small.
constexpr int64_t kLongestYield = 3 * kSecond;
constexpr int64_t kLongestSync = 10 * kSecond;

class RecorderImpl final : public Recorder {
 public:
  RecorderImpl(const RecorderOptions& options, ChosenBackend chosen, RecordSink& sink)
      : sink_(sink),
        streams_(options.streams),
        backend_(std::move(chosen.backend)),
        why_not_bpf_(std::move(chosen.why_not_bpf)),
        pipeline_(sink, options, *backend_),
        info_{.backend = std::string(backend_->name()),
              .command = options.command,
              .mode = options.sampling.mode,
              .measure = options.sampling.measure} {}

  Status AddTarget(uint32_t pid, TargetStart start) override {
    if (started_) return Attach(pid, start);
    waiting_.emplace_back(pid, start);
    return {};
  }

  bool Follows(uint32_t pid) override { return Round(false), pipeline_.Follows(pid); }
  void Note(const std::string& text) override { pipeline_.OnLastingNote(text); }

  Status AddSelf(std::unique_ptr<SharedMemory> region) override {
    own_region_ = std::move(region);
    return AddTarget(CurrentPid(), TargetStart::kNow);
  }

  Result<std::map<std::string, std::string>> LaunchEnvironment(
      const std::string& program) override {
    ISOPROF_ASSIGN(handover_, HandoverServer::Create());
    ISOPROF_TRY(backend_->WakeOn(handover_->wait_handle()));
    if (streams_.empty()) streams_ = TrustedEnvironment("ISOPROF_STREAMS");
    pipeline_.context().regions.streams = streams_;
    Environment environment{{ISOPROF_HANDOVER_VARIABLE, handover_->address()},
                            {"ISOPROF_STREAMS", streams_}};
    ISOPROF_TRY(backend_->PrepareLaunch(program, environment));
    return environment;
  }

  void AdaptLaunch(Launch& launch) override { pipeline_.AdaptLaunch(launch); }
  void AddTrace(File trace) override { traces_.push_back(std::move(trace)); }
  Status merged() const override { return merged_; }

  Status Start() override {
    info_.start_ns = MonotonicNow();
    info_.start_unix_ns = UnixNow();
    others_at_start_ns_ = CpuTimeOfOthers();
    pipeline_.context().symbolizer.Start();
    ISOPROF_TRY(backend_->Start());
    started_ = true;
    if (scope()) pipeline_.Meet(scope()->List());
    size_t left = waiting_.size();
    for (const auto& [pid, start] : std::exchange(waiting_, {})) {
      const Status attached = Attach(pid, start);
      if (attached.ok()) continue;
      if (--left == 0 || !ProcessWatch::IsGone(pid)) return attached;
      Note("process " + std::to_string(pid) + " had ended before it could be recorded");
    }
    // Reading a process of thousands of threads takes a while, in which nothing is sampled.
    const int64_t unsampled_ns =
        std::max<int64_t>(pipeline_.sampling_since_ns() - info_.start_ns, 0);
    info_.start_ns += unsampled_ns;
    info_.start_unix_ns += unsampled_ns;
    SendInfo(MonotonicNow());
    return {};
  }

  void Poll(int64_t until_ns) override {
    // The caller has its final rights by now, and errands need those.
    if (!std::exchange(has_polled_, true)) pipeline_.context().errands.RenewThreads();
    WaitForEvents(until_ns);
    const int64_t now_ns = Round(false);
    if (now_ns - info_.end_ns >= kInfoInterval) SendInfo(now_ns);
  }

  void Finish(int64_t cpu_time_ns) override {
    backend_->Stop();
    info_.load_percent = LoadBeside(cpu_time_ns);
    const int64_t now_ns = Round(false);
    merged_ = pipeline_.Finish(traces_);
    handover_.reset();
    info_.cpu_time_ns = std::max<int64_t>(cpu_time_ns - backend_->own_time_in_targets_ns(), 0);
    SendInfo(now_ns);
  }

  void Sync() override {
    CatchUp(kLongestSync);
    WaitForNames();
  }

  std::function<bool()> Checkpoint(RecordSink& open_spans) override {
    // What a target still holds after that goes into the next piece.
    pipeline_.SendOpenSpans(open_spans, CatchUp(2 * kRoundInterval));
    return pipeline_.Checkpoint();
  }

  std::set<std::string> TakeSnapshotRequests() override {
    return pipeline_.context().regions.TakeSnapshotRequests();
  }
  void SendOpenSpans(RecordSink& to) override { pipeline_.SendOpenSpans(to, std::nullopt); }
  void WaitForNames() override { pipeline_.context().symbolizer.DeliverAll(); }
  void Forget() override { pipeline_.context().tables.Forget(); }

  Status SetRate(double rate_hz) override { return backend_->SetRate(rate_hz); }
  void SetMaxDepth(uint32_t max_depth) override {
    // What was taken until now keeps the depth that it was taken under.
    if (started_) CatchUp(kLongestSync);
    pipeline_.context().stacks.SetMaxDepth(max_depth);
  }

  std::string_view backend_name() const override { return backend_->name(); }
  const ScopeWatch* scope() const override { return backend_->scope(); }
  const std::string& why_not_bpf() const override { return why_not_bpf_; }
  RecorderProgress progress() const override { return pipeline_.progress(); }
  const RunInfo& info() const override { return info_; }

 private:
  Status Attach(uint32_t pid, TargetStart start) {
    if (start == TargetStart::kAtExec) {
      pipeline_.context().symbolizer.YieldUntil(MonotonicNow() + kLongestYield,
                                                std::thread::hardware_concurrency());
    }
    return pipeline_.Attach(pid, start, std::move(own_region_));
  }

  void WaitForEvents(int64_t until_ns) {
    if (pipeline_.has_work()) return backend_->Wait(kMillisecond);
    // The first rounds are short, so that a brief recording is also quick to stop.
    const int64_t now_ns = MonotonicNow();
    const int64_t most_ns =
        std::max(std::min(now_ns - info_.start_ns, until_ns - now_ns), kMillisecond);
    if (pipeline_.is_quiet() && backend_->Doze(std::min(most_ns, kLongestDoze))) return;
    // At a low rate, the rounds of a busy machine would cost more than its samples.
    const bool is_thrifty = scope() && backend_->rate_hz() <= 50 && !pipeline_.has_regions();
    backend_->Wait(std::min(most_ns, is_thrifty ? 2 * kRoundInterval : kRoundInterval));
  }

  uint32_t LoadBeside(int64_t targets_ns) const {
    constexpr int64_t kErrorOfCount = 30 * kMillisecond;
    const std::optional<int64_t> others_ns = CpuTimeOfOthers();
    if (targets_ns == 0 || !others_ns || !others_at_start_ns_) return 0;
    const int64_t busy_ns = *others_ns - *others_at_start_ns_ - targets_ns - kErrorOfCount;
    const int64_t spare_cpus = std::max(std::thread::hardware_concurrency(), 2U) - 1;
    const int64_t room_ns = std::max<int64_t>(MonotonicNow() - info_.start_ns, 1) * spare_cpus;
    return static_cast<uint32_t>(std::clamp<int64_t>(100 * busy_ns / room_ns, 0, 100));
  }

  // Returns the time up to which it has drained the backend.
  int64_t Round(bool reads_all) {
    pipeline_.Round(handover_ ? handover_->Take() : std::vector<HandoverServer::Offer>(),
                    reads_all);
    return pipeline_.context().drained_ns;
  }

  // The same, and also sends the captures that were put off or held.
  int64_t CatchUp(int64_t limit_ns) {
    backend_->CatchUp();
    Round(true);
    pipeline_.Settle(limit_ns);
    SendInfo(pipeline_.context().drained_ns);
    return info_.end_ns;
  }

  void SendInfo(int64_t now_ns) {
    info_.rate_hz = info_.measure.is_time() ? backend_->rate_hz() : 0;
    info_.end_ns = now_ns;
    sink_.OnInfo(info_);
  }

  RecordSink& sink_;
  std::string streams_;
  std::unique_ptr<Backend> backend_;
  std::string why_not_bpf_;
  Pipeline pipeline_;
  std::unique_ptr<HandoverServer> handover_;
  std::unique_ptr<SharedMemory> own_region_;
  RunInfo info_;
  std::optional<int64_t> others_at_start_ns_;
  std::vector<File> traces_;
  Status merged_;
  std::vector<std::pair<uint32_t, TargetStart>> waiting_;
  bool started_ = false;
  bool has_polled_ = false;
};

}  // namespace

Result<std::unique_ptr<Recorder>> Recorder::Create(const RecorderOptions& options,
                                                   RecordSink& sink) {
  ChosenBackend backend{MakeBackendWithoutSampling()};
  if (!options.timeline_only) {
    ISOPROF_ASSIGN(backend, ChooseBackend(options.sampling));
  }
  return std::make_unique<RecorderImpl>(options, std::move(backend), sink);
}

}  // namespace isoprof
