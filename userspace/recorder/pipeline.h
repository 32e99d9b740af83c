// From what a backend reports to records: the part of recording that is the same for every backend,
// and that saved events can be replayed into. It has the one map from pid to Target.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "recorder/target.h"

namespace isoprof {

class Pipeline final : public CaptureSink {
 public:
  // `sink` and `backend` must outlive it.
  Pipeline(RecordSink& sink, const RecorderOptions& options, Backend& backend,
           std::shared_ptr<const System> system = std::make_shared<System>())
      : context_(sink, options, backend, std::move(system)) {}

  RecorderContext& context() { return context_; }
  const RecorderProgress& progress() const { return context_.progress; }
  void AdaptLaunch(Launch& launch);
  // Reads the process as it is now, and tells the backend. `region` is that of this very process.
  Status Attach(uint32_t pid, TargetStart start, std::unique_ptr<SharedMemory> region = nullptr);
  // For the processes that a wide scope has at the start. They are read a few at a time, and one
  // that is sampled meanwhile comes first.
  void Meet(std::vector<uint32_t> pids) { unmet_ = std::move(pids); }
  // When the backend was told of its first target; 0 until then.
  int64_t sampling_since_ns() const { return sampling_since_ns_; }

  // Drains the backend, and does a bounded amount of all other work; with `reads_all`, the readers
  // do all of theirs. Take the `offers` first, so that the drain brings each sender's fork and
  // exec.
  void Round(std::vector<HandoverServer::Offer> offers = {}, bool reads_all = false);
  // Whether the next round should come soon, since something is waiting or was left over.
  bool has_work() const { return has_work_; }
  // Whether the last round had no event, and no target needs one before its next event.
  bool is_quiet() const { return is_quiet_ && !has_regions_; }
  // Nothing tells when a VM writes to its region.
  bool has_regions() const { return has_regions_; }
  // Runs rounds until all that had happened by now is sent, or for so long at most.
  void Settle(int64_t limit_ns);

  void SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns);
  // See Recorder::Checkpoint.
  std::function<bool()> Checkpoint();
  // For a backend that has stopped. `traces` are the user's.
  Status Finish(const std::vector<File>& traces);

  void OnCapture(const Capture& capture) override;
  void OnLoss(uint64_t samples, int64_t weight) override;
  void OnWake(const Wake& wake, const Waker& waker) override;
  void OnFree(uint32_t pid, uint64_t block, int64_t time_ns) override {
    Get(pid).OnFree({block, time_ns});
  }
  bool Follows(uint32_t pid) override { return targets_.contains(pid) || entering_.contains(pid); }
  void OnMapping(uint32_t pid, const Mapping& mapping) override;
  void OnFork(uint32_t parent_pid, uint32_t parent_tid, uint32_t pid, uint32_t tid) override;
  void OnExec(uint32_t pid, std::string_view name) override;
  void OnEntering(uint32_t pid, uint32_t parent_pid) override;
  void OnThreadName(uint32_t pid, uint32_t tid, std::string_view name) override;
  void OnThreadExit(uint32_t pid, uint32_t tid) override;
  void OnProcessGone(uint32_t pid) override;
  void OnChangesLost(int64_t until_ns) override;
  void OnChangesLostOf(uint32_t pid, int64_t until_ns) override;
  void OnTally(std::string_view name, uint64_t increment) override {
    context_.tables.Tally(name, increment);
  }
  void OnNote(const std::string& text) override { context_.tables.Note(text); }
  void OnLastingNote(const std::string& text) override { context_.tables.LastingNote(text); }

 private:
  // Makes a target of a process that no event has introduced.
  Target& Get(uint32_t pid);
  // Takes the place of the pid's earlier image.
  Target& Add(std::unique_ptr<Target> target);
  Target& AddUnknown(uint32_t pid, std::shared_ptr<void> keep);
  uint32_t ParentOfEntering(uint32_t pid) const;
  void MakeUpForForks(bool were_changes_lost);
  void MeetSome();
  void ResyncAfterLoss(Target& target, int64_t until_ns);
  const std::optional<std::set<uint32_t>>& Sampled();
  ThreadId ThreadOf(const Waker& waker);
  void Admit(HandoverServer::Offer offer);
  Target& Rouse(Target& target);
  // Returns whether any still waits, and is in a hurry.
  bool ResumeAll();
  void MakeRoom();
  bool EndRounds(bool reads_all);
  void FinishEnded();
  void Sweep();

  RecorderContext context_;
  const int64_t start_ns_ = context_.now_ns;
  std::unordered_map<uint32_t, std::unique_ptr<Target>> targets_;
  std::vector<std::unique_ptr<Target>> leaving_;  // they have gone, and have yet to send all
  std::vector<std::unique_ptr<Target>> ended_;    // kept for facts that come at the end
  // Those of the first two that need rounds. Thousands of quiet processes cost a round nothing.
  std::vector<Target*> awake_;
  std::vector<uint32_t> unmet_;
  std::unordered_map<uint32_t, uint32_t> entering_;  // each with its parent, until its exec
  std::map<uint32_t, uint32_t> children_of_round_;   // their parents, or 0 after an exec
  PerGeneration<std::map<std::tuple<uint32_t, uint32_t, StringId>, ThreadId>>
      strangers_;  // that woke targets
  int64_t sampling_since_ns_ = 0;
  int64_t lost_until_ns_ = 0;
  bool has_listed_sampled_ = false;  // in this round
  std::optional<std::set<uint32_t>> sampled_;
  int64_t next_sweep_ns_ = 0;
  bool has_work_ = false;
  bool is_quiet_ = false;
  bool has_regions_ = false;
};

}  // namespace isoprof
