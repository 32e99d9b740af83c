// How a target learns its process from the system.
//
// When changes were lost, the stream has a gap, and the process is read after it. Within the gap an
// address is named only if what was known before and what is read after agree on it. At the gap's
// end, what was read takes the place of all that was known.
#include <algorithm>

#include "recorder/target.h"

namespace isoprof {

std::shared_ptr<Pending<ProcessState>> Target::Inspect(bool with_threads,
                                                       std::shared_ptr<void> keep) {
  return files_.PostWithFreshView([system = context_.system, pid = pid_, with_threads,
                                   keep = std::move(keep)](const TargetFiles::View&) {
    return system->Inspect(pid, with_threads);
  });
}

void Target::Resync(int64_t lost_until_ns, std::shared_ptr<void> keep) {
  if (lost_until_ns == 0) return backlog_.Push(Resyncing{Inspect(true, std::move(keep))});
  // In a flood, one read that has yet to begin serves for many gaps.
  const bool can_share = inspecting_ && !inspecting_->has_started();
  if (!can_share) inspecting_ = Inspect(true, std::move(keep));
  PushGap(inspecting_, lost_until_ns);
  LookForRegion();
}

void Target::ResyncBeforeExec() {
  backlog_.Push(Resyncing{.state = Inspect(true, nullptr), .wants_mappings = false});
}

void Target::ResyncAsGone(int64_t lost_until_ns) { PushGap(nullptr, lost_until_ns); }

void Target::PushGap(std::shared_ptr<Pending<ProcessState>> state, int64_t lost_until_ns) {
  backlog_.Push(Resyncing{std::move(state), context_.drained_ns, lost_until_ns});
  ++gaps_waiting_;
}

// What is known stays, since it was told for its own time. Returns whether anything was new.
bool Target::FillGaps(const ProcessState& state) {
  bool is_new = false;
  for (const Mapping& mapping : state.mappings) {
    if (!code_.WouldFillGap(mapping)) continue;
    Map(Open(mapping, mapping.time_ns));
    is_new = true;
  }
  return is_new;
}

bool Target::Apply(const Resyncing& resyncing) {
  if (is_another_image_ || MustWaitFor(resyncing.state.get())) return false;
  const bool is_late = resyncing.state && !resyncing.state->is_over();
  const ProcessState* state = resyncing.state ? resyncing.state->result() : nullptr;
  // A read that overlaps an exec may tell of the next image.
  if (state && state->end_ns > lived_until_ns_) state = nullptr;
  trouble_ = is_late                            ? "the system does not answer"
             : !state || state->threads.empty() ? "it has ended"
                                                : state->trouble;
  if (state && !state->trouble.empty()) context_.tables.Note(state->trouble);
  if (is_late) needs_resync_ = true;

  if (resyncing.lost_until_ns == 0) {
    if (!state) return true;
    threads_.Learn(*state, context_.now_ns);
    if (resyncing.wants_mappings) FillGaps(*state);
    return true;
  }

  const auto is_still_there = [&](const Mapping& landmark) {
    const auto now = Overlapping(state->mappings, landmark.start, landmark.end);
    return std::any_of(now.begin(), now.end(),
                       [&](const Mapping& mapping) { return Agree(landmark, mapping); });
  };
  if (state && !state->mappings.empty() &&
      !std::all_of(landmarks_.begin(), landmarks_.end(), is_still_there)) {
    if (!is_replaced_) return is_another_image_ = true, false;
    state = nullptr;
  }
  --gaps_waiting_;
  gap_ = {state ? resyncing.state : nullptr,
          std::max(resyncing.lost_until_ns, gap_ ? gap_->until_ns : 0)};
  unknown_until_ns_ = INT64_MAX;
  code_.KeepAgreeing(MappingsAfterGap(), 0, UINT64_MAX);
  if (!state || state->name != threads_.process_name()) threads_.DoubtNames();
  if (!resyncing.state) threads_.Learn({}, context_.now_ns);
  return true;
}

std::span<const Mapping> Target::MappingsAfterGap() const {
  return gap_->state ? gap_->state->result()->mappings : std::span<const Mapping>();
}

bool Target::CloseGapBefore(int64_t time_ns) {
  if (!gap_ || time_ns <= gap_->until_ns) return true;
  const ProcessState* state = gap_->state ? gap_->state->result() : nullptr;
  // The read came later than the gap's end, so all the changes in between have to be at hand.
  const bool is_covered = state && std::min(context_.drained_ns, lived_until_ns_) >= state->end_ns;
  if (state && !is_covered && !is_replaced_) {
    if (!is_forced_) return false;
    needs_resync_ = true;
  }
  const auto read = std::exchange(gap_, std::nullopt)->state;
  if (!is_covered) return true;

  std::vector<bool> is_too_new(state->mappings.size());
  bool has_later_gap = false;
  for (const Backlog::Event& event : backlog_.events()) {
    if (const auto* later = std::get_if<Resyncing>(&event))
      has_later_gap = has_later_gap || later->from_ns < state->end_ns;
    const auto* code = std::get_if<std::shared_ptr<const MappedCode>>(&event);
    if (!code || (*code)->mapping.time_ns > context_.drained_ns) continue;
    const Mapping& told = (*code)->mapping;
    // The read may show this mapping, and not the one that it replaced.
    for (const Mapping& mapping : Overlapping(state->mappings, told.start, told.end)) {
      if (told.time_ns > state->end_ns || (mapping.path.empty() && told.path.empty())) continue;
      code_.KeepAgreeing({}, told.start, told.end);
      is_too_new[&mapping - state->mappings.data()] = true;
    }
  }
  if (has_later_gap) return true;
  threads_.Learn(*state, context_.now_ns);
  // Each file is opened anew, since the same inode may hold other bytes by now.
  for (size_t i = 0; i < state->mappings.size(); ++i) {
    if (!is_too_new[i]) Map(Open(state->mappings[i], state->begin_ns));
  }
  if (!state->mappings.empty()) unknown_until_ns_ = state->end_ns;
  return true;
}

std::unique_ptr<Target> Target::TakeSuccessor() {
  if (!std::exchange(is_another_image_, false)) return nullptr;
  auto next = std::make_unique<Target>(context_, pid_, std::string(kUnknownName), this);
  next->backlog_.TakeAllOf(backlog_);
  next->gaps_waiting_ = std::exchange(gaps_waiting_, 0);
  next->offered_region_ = std::exchange(offered_region_, std::nullopt);
  next->LookForRegion();
  return next;
}

}  // namespace isoprof
