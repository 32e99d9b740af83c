// How the pipeline gives each event to its target, and when targets begin and end.
#include <utility>

#include "recorder/pipeline.h"

namespace isoprof {

Target& Pipeline::Rouse(Target& target) {
  if (!target.is_awake) awake_.push_back(&target);
  target.is_awake = true;
  is_quiet_ = false;
  return target;
}

Target& Pipeline::Add(std::unique_ptr<Target> target) {
  OnProcessGone(target->pid());
  std::unique_ptr<Target>& entry = targets_[target->pid()];
  return Rouse(*(entry = std::move(target)));
}

Target& Pipeline::Get(uint32_t pid) {
  const auto known = targets_.find(pid);
  return known != targets_.end() ? Rouse(*known->second) : AddUnknown(pid, nullptr);
}

Target& Pipeline::AddUnknown(uint32_t pid, std::shared_ptr<void> keep) {
  // A backend that tells of every fork has lost this one, or else the process has entered a wide
  // scope. Either way its past is unknown.
  const bool was_lost = context_.backend.sees_every_change();
  std::string name = was_lost ? "" : context_.system->ThreadName(pid, pid);
  Target& target = Add(std::make_unique<Target>(
      context_, pid, name.empty() ? std::string(kUnknownName) : std::move(name), nullptr,
      ParentOfEntering(pid)));
  if (context_.backend.scope() && context_.drained_ns >= lost_until_ns_) {
    target.ResyncAsNew();
  } else if (was_lost) {
    ResyncAfterLoss(target, std::max(lost_until_ns_, context_.now_ns));
  } else {
    target.Resync(0, std::move(keep));
  }
  return target;
}

const std::optional<std::set<uint32_t>>& Pipeline::Sampled() {
  if (!std::exchange(has_listed_sampled_, true)) {
    sampled_.reset();
    if (const auto pids = context_.backend.ListTargets())
      sampled_.emplace(pids->begin(), pids->end());
  }
  return sampled_;
}

void Pipeline::ResyncAfterLoss(Target& target, int64_t until_ns) {
  if (Sampled() && !Sampled()->contains(target.pid())) return target.ResyncAsGone(until_ns);
  target.Resync(until_ns);
}

void Pipeline::OnChangesLost(int64_t until_ns) {
  context_.tables.Tally("mappings.lost_and_read_again");
  lost_until_ns_ = std::max(lost_until_ns_, until_ns);
  for (auto& [pid, target] : targets_) ResyncAfterLoss(Rouse(*target), until_ns);
}

void Pipeline::OnChangesLostOf(uint32_t pid, int64_t until_ns) {
  context_.tables.Tally("mappings.lost_and_read_again");
  Get(pid).Resync(until_ns);
}

// Only after the round's last change is it known that no stranger has taken the pid.
void Pipeline::MakeUpForForks(bool were_changes_lost) {
  if (!children_of_round_.empty() && !context_.backend.MayHaveMissedForks())
    children_of_round_.clear();
  for (const auto& [pid, parent_pid] : std::exchange(children_of_round_, {})) {
    if (!were_changes_lost && context_.backend.MakeUpForFork(pid, parent_pid))
      context_.tables.Tally("processes.followed_late");
  }
}

void Pipeline::OnFork(uint32_t parent_pid, uint32_t parent_tid, uint32_t pid, uint32_t tid) {
  if (pid == parent_pid)
    return Get(pid).OnThreadChange({ThreadChange::Kind::kStart, tid, parent_tid});
  if (!context_.options.sampling.follow_children) return OnProcessGone(pid);
  const Target& parent = Get(parent_pid);
  const bool is_in_doubt = parent.is_in_doubt() || context_.drained_ns < lost_until_ns_;
  Target& child = Add(parent.Fork(parent_tid, pid));
  if (!is_in_doubt) children_of_round_[pid] = parent_pid;
  if (is_in_doubt) ResyncAfterLoss(child, std::max(lost_until_ns_, context_.now_ns));
}

void Pipeline::OnEntering(uint32_t pid, uint32_t parent_pid) {
  if (!targets_.contains(pid)) entering_[pid] = parent_pid;
  is_quiet_ = false;
}

// A tick may come between the notice and the exec, so either may be the first to need this.
uint32_t Pipeline::ParentOfEntering(uint32_t pid) const {
  const auto entering = entering_.find(pid);
  return entering == entering_.end() ? 0 : entering->second;
}

void Pipeline::OnExec(uint32_t pid, std::string_view name) {
  if (context_.backend.MakeUpForExec(pid)) context_.tables.Tally("processes.followed_late");
  const bool is_child_of_round = children_of_round_.contains(pid);
  const auto before = targets_.find(pid);
  Target& target = Add(std::make_unique<Target>(
      context_, pid, std::string(name), before == targets_.end() ? nullptr : before->second.get(),
      ParentOfEntering(pid)));
  if (is_child_of_round) children_of_round_[pid] = 0;
  if (context_.drained_ns < lost_until_ns_) ResyncAfterLoss(target, lost_until_ns_);
}

void Pipeline::OnProcessGone(uint32_t pid) {
  entering_.erase(pid);
  children_of_round_.erase(pid);
  const auto gone = targets_.find(pid);
  if (gone == targets_.end()) return;
  Rouse(*gone->second).OnReplaced();
  leaving_.push_back(std::move(gone->second));
  targets_.erase(gone);
}

void Pipeline::OnMapping(uint32_t pid, const Mapping& mapping) {
  if (mapping.path.ends_with(":" ISOPROF_REGION_NAME)) return Get(pid).LookForRegion();
  Get(pid).OnMapping(mapping);
  MakeRoom();
}

void Pipeline::OnThreadName(uint32_t pid, uint32_t tid, std::string_view name) {
  Get(pid).OnThreadChange({ThreadChange::Kind::kRename, tid, 0, std::string(name)});
}

void Pipeline::OnThreadExit(uint32_t pid, uint32_t tid) {
  Get(pid).OnThreadChange({ThreadChange::Kind::kExit, tid});
}

void Pipeline::OnCapture(const Capture& capture) {
  Get(capture.header.pid).OnCapture(capture);
  MakeRoom();
}

void Pipeline::OnLoss(uint64_t samples, int64_t weight) {
  context_.tables.sink().OnLoss({context_.now_ns, samples, weight});
  context_.progress.lost += samples;
}

void Pipeline::OnWake(const Wake& wake, const Waker& waker) {
  Wake named = wake;
  if (wake.kind == WakeKind::kByThread) named.thread = ThreadOf(waker);
  context_.tables.sink().OnWake(named);
}

ThreadId Pipeline::ThreadOf(const Waker& waker) {
  constexpr size_t kMostStrangers = 100'000;
  const auto target = targets_.find(waker.pid);
  if (target != targets_.end() && target->second->threads().Has(waker.tid))
    return target->second->threads().IdOf(waker.tid, {}, context_.now_ns);
  Tables& tables = context_.tables;
  const StringId name =
      tables.String(waker.name.empty() ? "[outside the pid namespace]" : waker.name);
  auto& strangers = strangers_.In(tables);
  if (strangers.size() == kMostStrangers) strangers.clear();
  ThreadId& id = strangers[{waker.pid, waker.tid, name}];
  if (id != 0) return id;
  CachedId fresh;
  tables.Renew(fresh);
  tables.sink().OnThread({fresh.id, waker.pid, waker.tid, name, tables.String(waker.process_name)});
  return id = fresh.id;
}

void Pipeline::Admit(HandoverServer::Offer offer) {
  ++context_.progress.handovers;
  if (!offer.memory) {
    context_.progress.handover_trouble = offer.trouble;
    // The fallback's captures come through the region too.
    return OnNote(context_.backend.sees_every_change()
                      ? DescribeRegionTrouble(offer.pid, offer.trouble)
                      : "no samples of process " + std::to_string(offer.pid) + ": " +
                            offer.trouble);
  }
  const auto known = targets_.find(offer.pid);
  if (!context_.backend.sees_every_change()) {
    // The sender is a new process, unless it is one that we know and that has not exec'd.
    const RegionView* earlier =
        known == targets_.end() ? nullptr : known->second->readers().region();
    const auto* region = reinterpret_cast<const isoprof_region*>(offer.memory->data());
    if (!earlier || offer.memory->size() < sizeof *region ||
        Acquire(region->sampling.image) != Acquire((*earlier)->sampling.image)) {
      AddUnknown(offer.pid, offer.waiting);
    }
  } else if (known == targets_.end() && lost_until_ns_ == 0) {
    return;  // No fork was lost, so the sender does not descend from a target.
  }
  Get(offer.pid).OnRegion(std::move(offer.memory), TimelineReader::Start::kHandedOver,
                          std::move(offer.waiting));
}

}  // namespace isoprof
