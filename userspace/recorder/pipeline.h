// From what a backend reports to records: the part of recording that is the same for every
// backend, and that captures can be replayed into.
#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include "model/backend.h"
#include "model/record_sink.h"
#include "recorder/modules.h"
#include "recorder/processes.h"
#include "recorder/recorder.h"
#include "recorder/stack_builder.h"
#include "recorder/symbolizer.h"
#include "recorder/tables.h"
#include "recorder/vms.h"

namespace isoprof {

class Pipeline final : public CaptureSink {
 public:
  // `backend` must outlive it.
  Pipeline(RecordSink& sink, const RecorderOptions& options, Backend& backend);

  void StartNaming() { symbolizer_.Start(); }
  // Reads the process as it is now. Changes must already be reported, or some would be missed.
  Status Attach(uint32_t pid);
  // Brackets one Backend::Drain().
  void BeginRound(int64_t now_ns);
  // Returns false if events remain. With `all`, none do.
  bool EndRound(bool all);
  // See Recorder::Checkpoint.
  std::function<bool()> Checkpoint();
  void Finish(const std::vector<File>& traces);

  Vms& vms() { return vms_; }
  void AdaptLaunch(Launch& launch);
  // The processes that have shown since the last call that they have a region.
  std::set<uint32_t> TakeAdvertised() { return std::exchange(advertised_, {}); }

  void SetMaxDepth(uint32_t max_depth) { stacks_.SetMaxDepth(max_depth); }
  void WaitForNames() { symbolizer_.DeliverAll(); }
  void Forget();

  const RecorderProgress& progress() const { return progress_; }

  void OnCapture(const Capture& capture) override;
  void OnLoss(uint64_t samples, int64_t weight_ns) override;
  bool Follows(uint32_t pid) override { return processes_.Find(pid) != nullptr; }
  void OnMapping(uint32_t pid, const Mapping& mapping) override;
  void OnFork(uint32_t parent_pid, uint32_t parent_tid, uint32_t pid, uint32_t tid) override;
  void OnExec(uint32_t pid, std::string_view name) override;
  void OnThreadName(uint32_t pid, uint32_t tid, std::string_view name) override;
  void OnThreadExit(uint32_t pid, uint32_t tid) override;
  void OnProcessGone(uint32_t pid) override;
  void OnChangesLost(int64_t until_ns) override;
  void OnChangesLostOf(uint32_t, int64_t until_ns) override { OnChangesLost(until_ns); }
  void OnLastingNote(const std::string& text) override { OnNote(text); }
  void OnTally(std::string_view name, uint64_t increment) override {
    tables_.Tally(name, increment);
  }
  void OnNote(const std::string& text) override { tables_.Note(text); }

 private:
  // What the process ran until now is over.
  void EndImage(uint32_t pid);

  Tables tables_;
  Symbolizer symbolizer_;
  Modules modules_{tables_, symbolizer_};
  Processes processes_{tables_, modules_};
  RuntimeTargets runtimes_;
  StackBuilder stacks_{tables_, symbolizer_, runtimes_};
  Vms vms_;
  const bool follow_children_;
  const int64_t horizon_ns_;
  std::set<uint32_t> advertised_;
  std::function<void(const Capture&, const Sample&)> on_sample_;
  RecorderProgress progress_;
  int64_t now_ns_ = 0;
  int64_t next_sweep_ns_ = 0;
  bool changes_lost_ = false;
};

}  // namespace isoprof
