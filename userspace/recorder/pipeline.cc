// The pipeline's rounds.
#include "recorder/pipeline.h"

#include <algorithm>
#include <utility>

#include "compat/this_process.h"
#include "runtimes/traces/trace_merger.h"

namespace isoprof {
namespace {

constexpr int64_t kSweepInterval = 500 * kMillisecond;
// A round waits so long for errands, most of which take microseconds.
constexpr int64_t kErrandTimeOfRound = 2 * kMillisecond;
constexpr int64_t kLongestSettling = 60 * kSecond;
constexpr int64_t kTimeToOpenFiles = 150 * kMillisecond;
constexpr size_t kMaxHeldBytes = size_t{24} << 20;

}  // namespace

void Pipeline::AdaptLaunch(Launch& launch) {
  if (!FileView::Of(CurrentPid(), nullptr)->has_logs()) return;
  for (const auto& runtime : context_.modules->runtimes()) runtime->Prepare(launch);
  context_.is_launched = true;
}

Status Pipeline::Attach(uint32_t pid, TargetStart start, std::unique_ptr<SharedMemory> region) {
  // The changes so far, such as the fork that made this very process, are none of its own.
  Round();
  if (!Follows(pid)) Add(std::make_unique<Target>(context_, pid, "", nullptr));
  Target& target = Get(pid);
  start == TargetStart::kAtExec&& context_.backend.sees_every_change() ? target.ResyncBeforeExec()
                                                                       : target.Resync();
  if (!region && start == TargetStart::kNow) target.LookForRegion();
  // The region has to be known before the first capture. So should a runtime's files, which bring
  // its recipe.
  const int64_t until_ns = start == TargetStart::kNow ? MonotonicNow() + kTimeToOpenFiles : 0;
  for (target.Resume(false);
       target.is_resyncing() || (target.is_waiting() && MonotonicNow() < until_ns);
       target.Resume(false))
    context_.errands.WaitUntilIdle(kMillisecond);
  if (!target.trouble().empty()) {
    const Error error{
        "cannot record process " + std::to_string(pid) + ": " +
        (context_.errands.TakeFailures() != 0
             ? "out of memory or threads"
             : target.trouble() + ". Run isoprof as its user, or with more privilege")};
    OnProcessGone(pid);
    return error;
  }
  if (region) ISOPROF_TRY(target.TakeOwnRegion(std::move(region)));
  if (sampling_since_ns_ == 0) sampling_since_ns_ = MonotonicNow();
  return context_.backend.AddTarget(pid, start);
}

void Pipeline::Round(std::vector<HandoverServer::Offer> offers, bool reads_all) {
  context_.now_ns = std::max(MonotonicNow(), context_.drained_ns + 1);
  has_listed_sampled_ = false;
  const bool was_in_gap = context_.drained_ns < lost_until_ns_;
  const int64_t lost_before_ns = lost_until_ns_;
  is_quiet_ = true;
  MeetSome();
  for (Target* target : awake_) target->BeginRound();
  context_.backend.Drain(context_.now_ns, *this);
  MakeUpForForks(was_in_gap || lost_until_ns_ != lost_before_ns);
  // A process whose fork was lost may be a VM that has events, and no capture.
  if ((was_in_gap || lost_until_ns_ != lost_before_ns) && Sampled()) {
    for (const uint32_t pid : *Sampled()) Get(pid);
  }
  for (HandoverServer::Offer& offer : offers) Admit(std::move(offer));
  context_.drained_ns = context_.now_ns;

  bool is_waiting = ResumeAll();
  // An errand that ends often leads to another, as the opening of a file does to its rules.
  constexpr int kMostSteps = 64;
  const int64_t end_ns = MonotonicNow() + kErrandTimeOfRound;
  for (int step = 0; is_waiting && step < kMostSteps && MonotonicNow() < end_ns; ++step) {
    context_.errands.WaitUntilIdle(end_ns - MonotonicNow(), kErrandTimeOfRound);
    const size_t held_bytes = context_.held_bytes;
    is_waiting = ResumeAll();
    if (held_bytes == context_.held_bytes && context_.errands.WaitUntilIdle(0) && step > 2) break;
  }
  has_work_ = !EndRounds(reads_all) || is_waiting || !unmet_.empty();
  context_.symbolizer.Deliver(context_.now_ns);
  context_.LimitTables();
  if (context_.errands.TakeFailures() != 0)
    OnNote("some names are missing, since there was no memory or thread left to read them");
  if (reads_all || context_.now_ns >= next_sweep_ns_) Sweep();
}

void Pipeline::MeetSome() {
  constexpr ptrdiff_t kMostAtOnce = 16;
  if (unmet_.empty()) return;
  auto busy = std::ranges::count_if(awake_, &Target::is_waiting);
  for (; !unmet_.empty() && busy < kMostAtOnce; unmet_.pop_back(), ++busy) {
    const uint32_t pid = unmet_.back();
    if (Follows(pid) || context_.backend.scope()->HasLeft(pid)) continue;
    if (context_.backend.AddTarget(pid, TargetStart::kInScope).ok()) Get(pid);
  }
}

void Pipeline::Sweep() {
  next_sweep_ns_ = context_.now_ns + kSweepInterval;
  std::vector<uint32_t> gone;
  for (Target* target : awake_) {
    if (target->is_waiting() || target->is_replaced()) continue;
    target->threads().DropExitedBefore(context_.now_ns - kSweepInterval);
    if (target->has_gone()) gone.push_back(target->pid());
  }
  for (const uint32_t pid : gone) OnProcessGone(pid);
  context_.CloseIdleModules();
  context_.tables.SendTallies();
}

bool Pipeline::ResumeAll() {
  bool is_waiting = false;
  std::vector<std::unique_ptr<Target>> successors;
  for (Target* target : awake_) {
    target->Resume(false);
    if (auto next = target->TakeSuccessor()) successors.push_back(std::move(next));
    if (!target->is_waiting()) continue;
    is_quiet_ = false;
    is_waiting = is_waiting || target->is_in_a_hurry();
  }
  for (auto& next : successors) Add(std::move(next)).Resume(false);
  return is_waiting || !successors.empty();
}

// While errands move, the rings can hold the captures for a moment. After that, the target that
// holds the most goes on with what it has.
void Pipeline::MakeRoom() {
  constexpr int64_t kPatience = 100 * kMillisecond;
  if (context_.held_bytes <= kMaxHeldBytes) return;
  const int64_t end_ns = MonotonicNow() + 5 * kPatience;
  for (ResumeAll(); context_.held_bytes > kMaxHeldBytes / 2; ResumeAll()) {
    Target* fullest = nullptr;
    for (Target* target : awake_) {
      if (!fullest || target->held_bytes() > fullest->held_bytes()) fullest = target;
    }
    const bool is_idle = context_.errands.WaitUntilIdle(0);
    const size_t held_bytes = fullest->held_bytes();
    if (is_idle) fullest->Resume(false);
    const bool needs_more_events =
        is_idle && held_bytes == fullest->held_bytes() && context_.errands.WaitUntilIdle(0);
    if (needs_more_events || fullest->stuck_for_ns() > kPatience || MonotonicNow() > end_ns) {
      fullest->Resume(true);
    } else {
      context_.errands.WaitUntilIdle(kMillisecond);
    }
  }
}

// Returns false if a reader has work left.
bool Pipeline::EndRounds(bool reads_all) {
  bool is_done = true;
  has_regions_ = false;
  for (Target* target : awake_) {
    is_done &= target->EndRound(reads_all);
    has_regions_ = has_regions_ || target->readers().region();
    // A recording may be waiting for this one's end, which comes some time after its threads'.
    const bool is_ending = !context_.backend.scope() && target->threads().have_all_exited();
    if (is_ending || target->is_in_doubt()) is_quiet_ = false;
  }
  std::erase_if(awake_, [](Target* target) { return !(target->is_awake = target->NeedsRounds()); });
  for (std::unique_ptr<Target>& target : leaving_) {
    if (!target->has_ended()) continue;
    const auto& readers = target->readers().all();
    if (context_.options.merges_traces ||
        std::any_of(readers.begin(), readers.end(), std::mem_fn(&VmReader::WantsToFinish))) {
      ended_.emplace_back(std::move(target))->Shrink();
    }
    target = nullptr;
  }
  std::erase(leaving_, nullptr);
  return is_done;
}

void Pipeline::Settle(int64_t limit_ns) {
  const int64_t until_ns = context_.now_ns;
  const auto is_behind = [&](const Target* target) { return target->HoldsCaptureBefore(until_ns); };
  while (std::any_of(awake_.begin(), awake_.end(), is_behind) &&
         MonotonicNow() - until_ns < limit_ns) {
    context_.backend.Wait(kMillisecond);
    Round();
  }
}

void Pipeline::SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns) {
  for (Target* target : awake_) {
    for (const auto& reader : target->readers().all()) reader->SendOpenSpans(to, end_ns);
  }
}

std::function<bool()> Pipeline::Checkpoint() {
  const int64_t now_ns = context_.now_ns;
  int64_t settled_ns = now_ns;
  for (const auto& [pid, target] : targets_) {
    if (target->TakesPartInCheckpoint()) Rouse(*target);
  }
  for (Target* target : awake_) {
    for (const auto& reader : target->readers().all()) {
      settled_ns =
          std::max(settled_ns, reader->Checkpoint(now_ns, now_ns - context_.options.horizon_ns));
    }
    target->threads().DropRememberedThatExited();
  }
  FinishEnded();
  ended_.clear();
  context_.tables.SendTallies();
  return [this, settled_ns, has_names = context_.symbolizer.Mark()] {
    return context_.now_ns >= settled_ns && has_names();
  };
}

void Pipeline::FinishEnded() {
  for (const auto& target : ended_) {
    for (const auto& reader : target->readers().all()) reader->Finish();
  }
}

Status Pipeline::Finish(const std::vector<File>& traces) {
  const int64_t end_ns = context_.now_ns;
  unmet_.clear();
  for (Target* target : awake_) target->LookAtMemory(true);
  Settle(kLongestSettling);
  for (Target* target : awake_) target->Resume(true);
  for (bool is_first = true; !targets_.empty() || !leaving_.empty(); is_first = false) {
    if (!is_first) {
      context_.errands.WaitUntilIdle(10 * kMillisecond);
      context_.drained_ns = context_.now_ns = MonotonicNow();
    }
    while (!targets_.empty()) OnProcessGone(targets_.begin()->first);
    ResumeAll();
    EndRounds(true);
  }
  FinishEnded();

  // A later image of a process takes the place of the earlier ones.
  std::map<uint32_t, Threads*> processes;
  std::map<uint32_t, Threads> strangers;
  for (const auto& target : ended_) processes[target->pid()] = &target->threads();
  const auto thread_of = [&](uint32_t pid, uint32_t tid, std::string_view name) {
    Threads*& threads = processes[pid];
    if (!threads)
      threads =
          &strangers.try_emplace(pid, context_.tables, *context_.system, pid, "").first->second;
    return threads->Recall(tid, name);
  };
  Status merged;
  for (const File& trace : traces) {
    const auto end = MergeTrace(trace, {start_ns_, end_ns, thread_of}, context_.tables);
    if (merged.ok() && !end.ok()) merged = end.error();
  }
  ended_.clear();

  context_.regions.NoteUnknownStreams(context_.tables);
  context_.symbolizer.DeliverAll();
  // The readers' last errands remove what the runtimes were made to write.
  while (!context_.errands.WaitUntilIdle(10 * kMillisecond, kErrandPatience)) {
  }
  context_.tables.SendTallies();
  return merged;
}

}  // namespace isoprof
