// One process image: all that the recorder knows of a process between two execs. An exec or an exit
// is the end of this object.
//
// Events are applied in the order in which they happened, and at once where that takes no errand.
// Otherwise they wait in the backlog until Resume(). The draining thread makes every call.
#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "recorder/backlog.h"
#include "recorder/memory_log.h"
#include "recorder/vm_readers.h"

namespace isoprof {

inline std::string DescribeRegionTrouble(uint32_t pid, const std::string& why) {
  return "no isolates or events for process " + std::to_string(pid) + ": " + why;
}

class Target {
 public:
  // `before` is the process that it was forked from, or its own last image; it may be null. A
  // process that ends before its files are opened is taken to see those of `before`, or else of
  // `parent_pid`.
  Target(RecorderContext& context, uint32_t pid, std::string name, const Target* before,
         uint32_t parent_pid = 0);
  Target(const Target&) = delete;

  // A child, as of the last event that this has been given.
  std::unique_ptr<Target> Fork(uint32_t parent_tid, uint32_t child_pid) const;

  uint32_t pid() const { return pid_; }
  Threads& threads() { return threads_; }
  const VmReaders& readers() const { return readers_; }

  // ---- Events (target.cc and target_captures.cc) ----

  void OnCapture(const Capture& capture);
  void OnMapping(Mapping mapping);
  void OnThreadChange(ThreadChange change);
  void OnFree(FreedBlock freed);
  // The sender of a region goes on when `waiting` is released.
  void OnRegion(std::unique_ptr<SharedMemory> memory, TimelineReader::Start start,
                std::shared_ptr<void> waiting = nullptr);
  Status TakeOwnRegion(std::unique_ptr<SharedMemory> memory) {
    return readers_.AddRegion(std::move(memory), TimelineReader::Start::kInProcess);
  }
  // The process has a region that it has not handed over, or may have one.
  void LookForRegion() { wants_region_ = true; }
  // Another image has its pid now, or none has.
  void OnReplaced();

  // ---- Learning the process from the system (target_resync.cc) ----

  // The one way to do so, at attach and after lost changes alike. With `lost_until_ns`, changes
  // from now until then may be missing. `keep` is released once the process has been read.
  void Resync(int64_t lost_until_ns = 0, std::shared_ptr<void> keep = nullptr);
  // The same for a process that is about to exec, whose files no capture will need.
  void ResyncBeforeExec();
  // The same for a process of which nothing was followed until now, though captures may wait.
  void ResyncAsNew() { Resync(1); }
  // The same for a process that is known to have gone, whose pid may be a stranger's by now.
  void ResyncAsGone(int64_t lost_until_ns);
  // Whether what it knows may be stale, for changes that were lost.
  bool is_in_doubt() const { return gaps_waiting_ != 0 || gap_ || needs_resync_; }
  bool is_resyncing() const {
    return !backlog_.empty() || (finding_region_ && finding_region_->StuckFor() < kErrandPatience);
  }
  // Why the last Resync() learned nothing; empty if it did.
  const std::string& trouble() const { return trouble_; }
  // An exec or a fork was lost, and the events that wait are another image's. Returns that image,
  // or else null.
  std::unique_ptr<Target> TakeSuccessor();

  // ---- The rounds ----

  // Starts the errands that were put off, and applies all that no longer has to wait. With `force`,
  // nothing waits, and what is not known yet is counted as unknown.
  void Resume(bool force);
  bool is_waiting() const;
  // If not, what it waits for brings no reader, and can be taken in a round later.
  bool is_in_a_hurry() const;
  bool HoldsCaptureBefore(int64_t time_ns) const {
    return backlog_.OldestCaptureTime(INT64_MAX) <= time_ns;
  }
  size_t held_bytes() const { return backlog_.bytes(); }
  int64_t stuck_for_ns() const { return stuck_for_ns_; }

  // If not, the calls of a round would do nothing until its next event.
  bool NeedsRounds() const;
  // Whether its readers may have something for the piece that ends. They get rounds for that.
  bool TakesPartInCheckpoint();
  void BeginRound();
  // Returns false if its readers have work left.
  bool EndRound(bool reads_all);
  void LookAtMemory(bool even_if_not_due);
  bool is_replaced() const { return is_replaced_; }
  // Nothing more is to come from its process.
  bool has_gone() const { return is_replaced_ || threads_.empty(); }
  // And all that came has been sent, but for what readers send in their Finish().
  bool has_ended() const { return has_ended_; }
  // Frees all that they do not need for that.
  void Shrink();

  bool is_awake = false;  // the pipeline's mark

 private:
  struct Gap {
    std::shared_ptr<Pending<ProcessState>> state;  // null if it tells nothing
    int64_t until_ns = 0;
  };
  struct OfferedRegion {
    std::unique_ptr<SharedMemory> memory;
    TimelineReader::Start start;
    std::shared_ptr<void> waiting;
  };
  struct RuleFetch {
    std::shared_ptr<const MappedCode> code;
    uint64_t offset = 0;
    std::shared_ptr<Pending<CodeFacts>> facts;
  };

  // Each returns false if the event has to wait.
  bool Apply(const Capture& capture);
  bool Apply(const HeldCapture& held) { return Apply(held.capture); }
  bool Apply(const std::shared_ptr<const MappedCode>& code);
  bool Apply(const ThreadChange& change);
  bool Apply(const FreedBlock& freed) { return memory_.OnFree(freed.block, freed.time_ns), true; }
  bool Apply(const Resyncing& resyncing);
  template <typename Event>
  void ApplyOrHold(Event event);
  bool MustWaitFor(const Errand* errand);
  // `next()` takes in the errands that are over, and gives the one that is awaited now, or null.
  template <std::invocable Next>
  bool MustWaitFor(Next next) {
    // An errand can end at any moment, and its result must then be taken in first.
    for (const Errand* errand = next(); errand; errand = next()) {
      if (MustWaitFor(errand)) return true;
      if (is_forced_ || !errand->is_over()) break;
    }
    return false;
  }

  std::shared_ptr<const MappedCode> Open(Mapping mapping, int64_t earliest_ns);
  std::shared_ptr<MappedCode> OpenNow(Mapping mapping, int64_t earliest_ns);
  std::shared_ptr<const MappedCode> OpenOnceInARound(Mapping mapping);
  // Nothing while the answer is awaited.
  std::optional<bool> IsMovedText(const Mapping& mapping);
  void Map(const std::shared_ptr<const MappedCode>& code);
  bool OfferOpenedModules();
  void TendRegion();

  bool IsReadyFor(const Capture& capture);
  // These two return whether they have learned something, so that unwinding may now go further.
  // They set `waits` if that is yet to come.
  bool FetchRule(uint64_t address, bool& waits);
  bool LookForUnknownCode(int64_t time_ns, bool& waits);
  void Send(const Capture& capture, Unwound unwound);
  void SendSample(const Capture& capture, Sample sample, bool is_truncated);
  StringId TitleOf(const Capture& capture);

  std::shared_ptr<Pending<ProcessState>> Inspect(bool with_threads, std::shared_ptr<void> keep);
  void PushGap(std::shared_ptr<Pending<ProcessState>> state, int64_t lost_until_ns);
  bool FillGaps(const ProcessState& state);
  // Before an event of that time. Returns false if the event has to wait.
  bool CloseGapBefore(int64_t time_ns);
  std::span<const Mapping> MappingsAfterGap() const;

  RecorderContext& context_;
  const uint32_t pid_;
  Threads threads_;
  TargetFiles files_;
  VmReaders readers_{context_, pid_, threads_, files_,
                     [this](uint64_t address) { return code_.CodeAt(address); }};
  AddressSpace code_;
  MemoryLog memory_{context_, pid_, threads_};
  // Its program and the vDSO, which stay where they are for as long as the image does.
  std::vector<Mapping> landmarks_;
  // The file's code that anonymous memory has last taken the place of.
  struct Displaced {
    std::shared_ptr<const MappedCode> code;
    std::shared_ptr<Pending<ProcessState>> check;
    int checks = 0;
  } displaced_;

  Backlog backlog_{context_.held_bytes};
  bool is_forced_ = false;
  int64_t stuck_for_ns_ = 0;
  std::deque<std::shared_ptr<const MappedCode>> unoffered_;  // to the readers
  size_t inherited_count_ = 0;  // of those, the first so many are from before its fork
  std::vector<std::shared_ptr<const MappedCode>> runtime_files_;  // that have been offered
  size_t mappings_of_round_ = 0;
  // By start and inode.
  std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<const MappedCode>> opened_in_round_;
  std::optional<RuleFetch> fetching_;
  std::shared_ptr<Pending<ProcessState>> looking_;
  int64_t looked_ns_ = 0;
  int64_t next_look_ns_ = 0;

  int64_t active_ns_ = context_.now_ns;  // when its readers last had something to do
  bool was_sampled_ = false;             // since the last checkpoint
  std::string title_;
  CachedId title_id_;

  bool wants_region_ = false;
  std::shared_ptr<Pending<Result<std::unique_ptr<SharedMemory>>>> finding_region_;
  std::optional<OfferedRegion> offered_region_;
  std::string region_trouble_;

  std::shared_ptr<Pending<ProcessState>> inspecting_;  // for the newest gap
  size_t gaps_waiting_ = 0;                            // in the backlog
  std::optional<Gap> gap_;
  bool needs_resync_ = false;
  int64_t unknown_until_ns_ = 0;  // until then, code may be mapped that a gap has hidden
  bool is_another_image_ = false;
  std::string trouble_;

  bool is_replaced_ = false;
  int64_t lived_until_ns_ = INT64_MAX;  // at least
  int64_t end_ns_ = 0;
  bool has_ended_ = false;
};

}  // namespace isoprof
