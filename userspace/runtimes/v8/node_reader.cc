#include "runtimes/v8/node_reader.h"

#include <map>

#include "base/text.h"
#include "base/units.h"
#include "compat/this_process.h"
#include "runtimes/code_logs/code_log.h"
#include "runtimes/traces/flagged_reader.h"
#include "runtimes/v8/code_names.h"
#include "runtimes/v8/isolates.h"

namespace isoprof::v8 {
namespace {

class NodeReader final : public FlaggedReader {
 public:
  NodeReader(VmHost& host, const NodeAdditions& added)
      : FlaggedReader(host), added_(added), pid_(std::to_string(host.local_pid())) {
    if (!added.jitdump && !added.map) return;
    working_folder_ = host.files().Post(
        [pid = host.pid()](const TargetFiles::View& view) { return view->WorkingFolderOf(pid); });
  }

  void OnFacts(const std::shared_ptr<const RuntimeFacts>& facts, const Mapping&) override {
    if (build_) return;
    build_ = std::static_pointer_cast<const Build>(facts);
    if (build_->layout) isolates_.emplace(host(), build_);
  }

  // As soon as the code logs have it open, or a tool such as `npm pack` would find it among the
  // user's files.
  void OnMapping(const Mapping& mapping) override {
    if (added_.jitdump && host().is_new() && IsJitdumpPath(mapping.path)) RemoveLater(mapping.path);
  }

  void OnThreadExit(uint32_t tid) override {
    if (isolates_) isolates_->OnThreadExit(tid);
  }

  bool reads_frames() const override { return frames_.has_value(); }

  const Errand* Awaits(const Capture& capture, CodeMap&) override {
    if (!isolates_) return nullptr;
    const Errand* awaited = isolates_->Awaits(capture);
    if (!frames_ && isolates_->has_read_one()) frames_.emplace(host(), build_, isolates_->memory());
    return awaited;
  }

  void Describe(const UnwoundCapture& unwound, Sample& sample, std::vector<ScriptFrame>&) override {
    running_ = nullptr;
    if (!isolates_) return;
    tick_ = isolates_->TickOf(unwound.capture);
    const auto [isolate, role] = isolates_->WorkOf(unwound, tick_);
    if (!isolate) return;
    if (role == Role::kMutator && isolate->builtins) running_ = isolate;
    life_ = isolates_->LifeOf(unwound.capture.header.tid);
    // A VM that links the library knows better.
    if (sample.isolate != 0) return;
    sample.isolate = IdOf(Identify(*isolate));
    sample.role = role;
    if (role == Role::kMutator && tick_.state() != Tick::State::kOther) {
      sample.vm_tag =
          host().tables().String(tick_.state() == Tick::State::kCollecting ? kGcTag : kCompileTag);
    }
  }

  bool Replace(const UnwoundCapture& unwound, size_t frame,
               std::vector<LocationId>& locations) override {
    return running_ && frames_ &&
           frames_->Replace(unwound, frame, *running_, life_, tick_, locations);
  }

  std::optional<NamedFrame> NameLoggedCode(std::string_view logged) override {
    return NameV8Code(logged);
  }

  void OnStackInGeneratedCode(const Capture& capture) override {
    if (running_) return;
    has_unread_code_ = true;
    if (!frames_) workers_.try_emplace(host().LocalTidOf(capture.header.tid));
  }

  bool EndRound(const ReaderRound&) override {
    if (frames_) frames_->Tend();
    return true;
  }

  int64_t Checkpoint(int64_t now_ns, int64_t horizon_ns) override {
    constexpr int64_t kTimeToName = 100 * kMillisecond;
    FlaggedReader::Checkpoint(now_ns, horizon_ns);
    AddRuns();
    Explain();
    std::erase_if(workers_, [&](const auto& worker) { return !host().HasThread(worker.first); });
    return frames_ ? now_ns + kTimeToName : now_ns;
  }

  bool End(int64_t end_ns, const ReaderRound& round) override {
    // A large source map takes seconds.
    constexpr int64_t kPatience = 10 * kSecond;
    FlaggedReader::End(end_ns, round);
    const Errand* naming = frames_ ? frames_->Tend() : nullptr;
    if (naming && naming->StuckFor() < kPatience) return false;
    if (naming) Note("Node: some names are missing, since reading them did not end");
    if (isolates_) trouble_ = isolates_->Trouble();
    // The process may be one that runs on, or has only seemed to end.
    if (!host().is_replaced()) return true;
    running_ = nullptr;
    frames_.reset();
    isolates_.reset();
    return true;
  }

  void Finish() override {
    if (!added_.trace_folder.empty()) MergeTraces();
    AddRuns();
    Explain();
    if (host().is_new()) RemoveFiles();
  }

 private:
  // The main isolate and each worker's keep to one thread, whose id is their key.
  RuntimeIsolate Identify(const Isolates::Isolate& isolate) {
    if (isolate.owner == 0)
      return {uint64_t{1} << 32 | isolate.key, "isolate " + std::to_string(isolate.key)};
    if (isolate.name.empty()) return {host().local_pid(), "main"};
    const uint32_t tid = host().LocalTidOf(isolate.owner);
    return {tid, workers_[tid] = isolate.name};
  }

  void MergeTraces() {
    const auto learn_name = [&](const TraceEvent& event) {
      const bool names_thread = event.is_metadata && event.name == "thread_name";
      if (std::string name = names_thread ? NameOfWorker(event.Text("name")) : ""; !name.empty())
        workers_[event.tid] = std::move(name);
      return true;
    };
    uint64_t bytes = 0;
    for (const std::string& name : FileView::Of(CurrentPid(), nullptr)->List(added_.trace_folder)) {
      if (name.starts_with("node-" + pid_ + "-"))
        bytes += MergeOwnTrace(added_.trace_folder + "/" + name, learn_name).bytes;
    }
    constexpr uint64_t kCostlyTrace = 10 << 20;
    if (bytes < kCostlyTrace) return;
    Note("Node wrote " + FormatSize(bytes) +
         " of trace events, and that work is in the samples; --streams none leaves it out");
  }

  // For the events, and for the samples from before and after an isolate's life.
  void AddRuns() {
    workers_[host().local_pid()] = "main";
    for (const auto& [tid, name] : workers_) {
      AddRun({tid, name.empty() ? "worker on thread " + std::to_string(tid) : name}, tid,
             host().begin_ns(), end_ns());
    }
  }

  void Explain() {
    if (!added_.said.empty()) Note("Node: " + added_.said);
    if (isolates_) trouble_ = isolates_->Trouble();
    const std::string why = !build_           ? "it exports no description of V8"
                            : !build_->layout ? build_->why_unreadable
                                              : trouble_;
    // A brief process may have ended before any of it was read.
    if (why.empty() || !has_unread_code_) return;
    Note((build_ ? build_->name : "This Node") + " cannot be read: " + why +
         (host().HasLoggedCode()
              ? ". Its code logs name its functions, but not those that V8 has inlined"
              : ". For names, launch it with `isoprof record --runtime-flags`, or start it with " +
                    std::string(kLogFlags)));
  }

  void RemoveFiles() {
    if (added_.map) RemoveLater(PerfMapPath(host().local_pid()));
    // Either flag makes V8 start a log for each isolate.
    const std::string* folder = working_folder_ ? working_folder_->result() : nullptr;
    if (!folder || folder->empty()) return;
    host().files().Post([folder = *folder + "/", pid = pid_,
                         has_jitdump = added_.jitdump](const TargetFiles::View& view) {
      return RemoveLogs(*view, folder, pid, has_jitdump), true;
    });
  }

  const NodeAdditions& added_;
  const std::string pid_;
  std::shared_ptr<Pending<std::string>> working_folder_;
  std::shared_ptr<const Build> build_;
  std::optional<Isolates> isolates_;
  std::optional<Frames> frames_;
  std::string trouble_;
  bool has_unread_code_ = false;
  std::map<uint32_t, std::string> workers_;  // names by local tid
  // Of the capture that is being described.
  Tick tick_;
  LifeSign life_;
  const RunningIsolate* running_ = nullptr;
};

}  // namespace

std::unique_ptr<VmReader> MakeNodeReader(VmHost& host, const NodeAdditions& added) {
  return std::make_unique<NodeReader>(host, added);
}

}  // namespace isoprof::v8
