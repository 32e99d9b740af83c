#include "recorder/recorder.h"

#include <algorithm>
#include <utility>

#include "backends/choice.h"
#include "base/units.h"
#include "compat/clock.h"
#include "compat/this_process.h"
#include "recorder/pipeline.h"

namespace isoprof {
namespace {

using ReaderStart = TimelineReader::Start;

// A short-lived process's files must be opened soon after it maps them.
constexpr int64_t kRoundInterval = 10 * kMillisecond;
// So that a recording left by a crash knows how long it ran.
constexpr int64_t kInfoInterval = 500 * kMillisecond;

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
              .mode = options.sampling.mode} {}

  Status AddTarget(uint32_t pid, TargetStart start) override {
    if (started_) return Attach(pid, start);
    waiting_.emplace_back(pid, start);
    return {};
  }

  Status AddSelf(std::unique_ptr<SharedMemory> region) override {
    own_region_ = std::move(region);
    return AddTarget(CurrentPid(), TargetStart::kNow);
  }

  Result<std::map<std::string, std::string>> LaunchEnvironment(
      const std::string& program) override {
    ISOPROF_ASSIGN(handover_, HandoverServer::Create());
    ISOPROF_TRY(backend_->WakeOn(handover_->wait_handle()));
    if (streams_.empty()) streams_ = TrustedEnvironment("ISOPROF_STREAMS");
    pipeline_.vms().SetStreams(streams_);
    Environment environment{{ISOPROF_HANDOVER_VARIABLE, handover_->address()},
                            {"ISOPROF_STREAMS", streams_}};
    ISOPROF_TRY(backend_->PrepareLaunch(program, environment));
    return environment;
  }

  void AdaptLaunch(Launch& launch) override { pipeline_.AdaptLaunch(launch); }
  void AddTrace(File trace) override { traces_.push_back(std::move(trace)); }

  Status Start() override {
    info_.start_ns = MonotonicNow();
    info_.start_unix_ns = UnixNow();
    pipeline_.StartNaming();
    ISOPROF_TRY(backend_->Start());
    started_ = true;
    for (const auto& [pid, start] : std::exchange(waiting_, {})) ISOPROF_TRY(Attach(pid, start));
    SendInfo(MonotonicNow());
    return {};
  }

  void Poll() override {
    // The first rounds are short, so that a brief recording is also quick to stop.
    if (caught_up_)
      backend_->Wait(std::clamp(MonotonicNow() - info_.start_ns, kMillisecond, kRoundInterval));
    const int64_t now_ns = Round(false);
    if (now_ns - info_.end_ns >= kInfoInterval) SendInfo(now_ns);
  }

  void Finish(int64_t cpu_time_ns) override {
    backend_->Stop();
    const int64_t now_ns = Round(false);
    pipeline_.Finish(traces_);
    handover_.reset();
    info_.cpu_time_ns = std::max<int64_t>(cpu_time_ns - backend_->own_time_in_targets_ns(), 0);
    SendInfo(now_ns);
  }

  void Sync() override {
    SendInfo(Round(true));
    WaitForNames();
  }

  std::function<bool()> Checkpoint(RecordSink& open_spans) override {
    const int64_t now_ns = Round(true);
    pipeline_.vms().SendOpenSpans(open_spans, now_ns);
    SendInfo(now_ns);
    return pipeline_.Checkpoint();
  }

  std::set<std::string> TakeSnapshotRequests() override {
    return pipeline_.vms().TakeSnapshotRequests();
  }

  void SendOpenSpans(RecordSink& to) override { pipeline_.vms().SendOpenSpans(to, std::nullopt); }
  void WaitForNames() override { pipeline_.WaitForNames(); }
  void Forget() override { pipeline_.Forget(); }

  Status SetRate(double rate_hz) override { return backend_->SetRate(rate_hz); }

  void SetMaxDepth(uint32_t max_depth) override {
    // What was taken until now keeps the depth that it was taken under.
    if (started_) Round(false);
    pipeline_.SetMaxDepth(max_depth);
  }

  std::string_view backend_name() const override { return backend_->name(); }
  const std::string& why_not_bpf() const override { return why_not_bpf_; }
  RecorderProgress progress() const override {
    RecorderProgress progress = pipeline_.progress();
    progress.handovers = handovers_;
    return progress;
  }
  const RunInfo& info() const override { return info_; }

 private:
  Status Attach(uint32_t pid, TargetStart start) {
    // The changes so far, such as the fork that made this very process, are none of its own.
    Round(false);
    if (const Status read = pipeline_.Attach(pid); !read.ok()) {
      return Error{"cannot record process " + std::to_string(pid) + ": " + read.error().message +
                   ". Run isoprof as its user, or with more privilege"};
    }
    if (own_region_) {
      ISOPROF_TRY(AddRegion(pid, std::move(own_region_), ReaderStart::kInProcess));
    } else if (start == TargetStart::kNow) {
      LookForRegion(pid);
    }
    return backend_->AddTarget(pid, start);
  }

  Status AddRegion(uint32_t pid, std::unique_ptr<SharedMemory> memory, ReaderStart start) {
    ISOPROF_ASSIGN(const Vm* vm, pipeline_.vms().Add(pid, std::move(memory), start));
    return backend_->SetRegion(pid, vm->region().layout());
  }

  void NoteIfFailed(uint32_t pid, const Status& status) {
    if (status.ok()) return;
    pipeline_.OnNote("no isolates or events for process " + std::to_string(pid) + ": " +
                     status.error().message);
  }

  void LookForRegion(uint32_t pid) {
    auto memory = FindSharedMemory(pid);
    if (!memory.ok()) return NoteIfFailed(pid, memory.error());
    if (*memory) NoteIfFailed(pid, AddRegion(pid, std::move(*memory), ReaderStart::kFromOutside));
  }

  // Takes the sender for a new process, unless it is one that we know and that has not exec'd.
  void Admit(const HandoverServer::Offer& offer) {
    const Vm* known = pipeline_.vms().Find(offer.pid);
    const auto* region = reinterpret_cast<const isoprof_region*>(offer.memory->data());
    if (known && offer.memory->size() >= sizeof *region &&
        Acquire(region->sampling.image) == Acquire(known->region()->sampling.image)) {
      return;
    }
    pipeline_.OnProcessGone(offer.pid);
    (void)pipeline_.Attach(offer.pid);
  }

  int64_t Round(bool all) {
    if (all) backend_->CatchUp();
    // Taken first, so that the drain brings the fork and exec of each sender.
    std::vector<HandoverServer::Offer> offers;
    if (handover_) offers = handover_->Take();
    handovers_ += offers.size();
    const int64_t now_ns = MonotonicNow();
    pipeline_.BeginRound(now_ns);
    backend_->Drain(now_ns, pipeline_);
    for (HandoverServer::Offer& offer : offers) {
      if (!offer.memory) {
        NoteIfFailed(offer.pid, Error{offer.trouble});
        continue;
      }
      if (!backend_->sees_every_change()) Admit(offer);
      if (!pipeline_.Follows(offer.pid)) continue;
      NoteIfFailed(offer.pid,
                   AddRegion(offer.pid, std::move(offer.memory), ReaderStart::kHandedOver));
    }
    offers.clear();
    for (const uint32_t pid : pipeline_.TakeAdvertised()) {
      if (pipeline_.Follows(pid) && !pipeline_.vms().Find(pid)) LookForRegion(pid);
    }
    caught_up_ = pipeline_.EndRound(all);
    return now_ns;
  }

  void SendInfo(int64_t now_ns) {
    info_.rate_hz = backend_->rate_hz();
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
  std::vector<File> traces_;
  std::vector<std::pair<uint32_t, TargetStart>> waiting_;
  uint64_t handovers_ = 0;
  bool started_ = false;
  bool caught_up_ = true;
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
