// A target's life, and its events apart from captures.
#include "recorder/target.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace isoprof {
namespace {

MappedCode PartOf(MappedCode code, const Mapping& range) {
  code.mapping.file_offset = code.OffsetOf(range.start);
  code.mapping.start = range.start;
  code.mapping.end = range.end;
  return code;
}

}  // namespace

Target::Target(RecorderContext& context, uint32_t pid, std::string name, const Target* before,
               uint32_t parent_pid)
    : context_(context),
      pid_(pid),
      threads_(context.tables, *context.system, pid, std::move(name)),
      files_(
          context.errands,
          [system = context.system, pid, parent_pid](TargetFiles::View likely) {
            if (!likely && parent_pid != 0) likely = system->FilesOf(parent_pid, nullptr);
            return system->FilesOf(pid, std::move(likely));
          },
          before ? before->files_.last_view() : nullptr),
      code_(readers_, context.sites_epoch) {
  if (context.options.merges_traces) threads_.Remember();
}

std::unique_ptr<Target> Target::Fork(uint32_t parent_tid, uint32_t child_pid) const {
  std::string name = threads_.SystemNameOf(parent_tid);
  for (const Backlog::Event& event : backlog_.events()) {
    const auto* change = std::get_if<ThreadChange>(&event);
    if (change && change->tid == parent_tid && !change->name.empty()) name = change->name;
  }
  auto child = std::make_unique<Target>(context_, child_pid, std::move(name), this);
  child->code_.InheritFrom(code_);
  child->landmarks_ = landmarks_;
  for (const Backlog::Event& event : backlog_.events()) {
    if (const auto* code = std::get_if<std::shared_ptr<const MappedCode>>(&event))
      child->Map(*code);
  }
  // Some runtimes go on in a child. Of the rest, its readers need not hear.
  child->unoffered_.insert(child->unoffered_.begin(), unoffered_.begin(), unoffered_.end());
  child->unoffered_.insert(child->unoffered_.begin(), runtime_files_.begin(), runtime_files_.end());
  child->inherited_count_ = child->unoffered_.size();
  child->unknown_until_ns_ = unknown_until_ns_;
  return child;
}

template <typename Event>
void Target::ApplyOrHold(Event event) {
  if (!backlog_.empty() || !Apply(event)) backlog_.Push(std::move(event));
}

bool Target::MustWaitFor(const Errand* errand) {
  if (!errand || errand->is_over() || is_forced_) return false;
  stuck_for_ns_ = errand->StuckFor();
  return stuck_for_ns_ < kErrandPatience;
}

void Target::OnMapping(Mapping mapping) {
  if (mapping.time_ns != 0) return ApplyOrHold(OpenOnceInARound(std::move(mapping)));
  // The backend knows only the round in which it was made.
  mapping.time_ns = MonotonicNow();
  ApplyOrHold(Open(std::move(mapping), context_.drained_ns));
}

// A program may map one file thousands of times a round. Each opening comes after all the round's
// mappings, and checks that the file is unchanged since its own, so it serves for later ones too.
std::shared_ptr<const MappedCode> Target::OpenOnceInARound(Mapping mapping) {
  constexpr size_t kFewMappings = 16;
  const int64_t time_ns = mapping.time_ns;
  if (++mappings_of_round_ <= kFewMappings || time_ns > context_.now_ns)
    return Open(std::move(mapping), time_ns);
  const auto identity = [](const Mapping& of) {
    return std::tie(of.end, of.file_offset, of.inode, of.inode_generation, of.path);
  };
  std::shared_ptr<const MappedCode>& last = opened_in_round_[{mapping.start, mapping.inode}];
  if (last && identity(last->mapping) == identity(mapping))
    return std::make_shared<MappedCode>(MappedCode{std::move(mapping), last->opening});
  return last = Open(std::move(mapping), time_ns);
}

// Of a whole machine's processes, most are never sampled. So there, a file that has been seen to
// bring no reader is left until a stack leads into it.
std::shared_ptr<const MappedCode> Target::Open(Mapping mapping, int64_t earliest_ns) {
  if (context_.backend.scope() && context_.modules->IsPlain(mapping))
    return std::make_shared<MappedCode>(MappedCode{std::move(mapping)});
  return OpenNow(std::move(mapping), earliest_ns);
}

// The file is opened whatever waits before it, since a brief process soon takes it along.
std::shared_ptr<MappedCode> Target::OpenNow(Mapping mapping, int64_t earliest_ns) {
  auto code = std::make_shared<MappedCode>(MappedCode{std::move(mapping)});
  if (code->mapping.path.empty()) return code;
  const auto open = [modules = context_.modules,
                     mapped = MappingOfProcess{pid_, code->mapping, earliest_ns}](
                        const TargetFiles::View& view) { return modules->Open(mapped, view); };
  // Finding the view costs more than opening the file.
  const TargetFiles::View view = context_.backend.scope() ? files_.last_view() : nullptr;
  code->opening = view && context_.modules->IsPlain(code->mapping, view)
                      ? files_.Post(open)
                      : files_.PostWithFreshView(open);
  return code;
}

bool Target::Apply(const std::shared_ptr<const MappedCode>& code) {
  const Mapping& mapping = code->mapping;
  if (!CloseGapBefore(mapping.time_ns)) return false;
  // perf reports an exit for the exec of a program that may not dump core, such as a setuid one.
  if (threads_.have_all_exited() && context_.backend.sees_every_change() &&
      unknown_until_ns_ != INT64_MAX)
    threads_.Revive();
  const std::optional<bool> is_moved_text = IsMovedText(mapping);
  if (!is_moved_text) return false;
  Map(*is_moved_text ? std::make_shared<MappedCode>(PartOf(*displaced_.code, mapping)) : code);
  // A later change at the same address may have been lost.
  if (gap_) code_.KeepAgreeing(MappingsAfterGap(), mapping.start, mapping.end);
  return true;
}

// Anonymous memory in the place of a file's code is either a copy of that, or came after a dlclose.
std::optional<bool> Target::IsMovedText(const Mapping& mapping) {
  // A program maps the memory, fills it, and then changes its rights. A JIT does so without end.
  constexpr int kMostChecks = 4;
  if (!mapping.path.empty() || is_replaced_) return false;
  if (auto old = code_.CodeAt(mapping.start); old && old->is_file() && !displaced_.check)
    displaced_ = {std::move(old)};
  if (!displaced_.code || displaced_.checks == kMostChecks) return false;
  const Mapping& text = displaced_.code->mapping;
  if (mapping.start < text.start || mapping.end > text.end) return false;
  if (!displaced_.check) displaced_.check = Inspect(false, nullptr);
  if (MustWaitFor(displaced_.check.get())) return std::nullopt;
  ++displaced_.checks;
  const auto check = std::exchange(displaced_.check, nullptr);
  if (!check->result()) return false;
  const auto now = Overlapping(check->result()->mappings, mapping.start, mapping.end);
  return now.size() == 1 && Agree(text, now.front());
}

void Target::Map(const std::shared_ptr<const MappedCode>& code) {
  code_.Map(code);
  if (!code->is_file()) return;
  if (code->opening) unoffered_.push_back(code);
  if (landmarks_.empty() || (landmarks_.size() == 1 && code->mapping.path == kVdsoPath))
    landmarks_.push_back(code->mapping);
}

// Returns whether none is left.
bool Target::OfferOpenedModules() {
  for (; !unoffered_.empty() && unoffered_.front()->opening->is_over(); unoffered_.pop_front()) {
    constexpr size_t kMostRuntimeFiles = 16;
    const std::shared_ptr<const MappedCode>& code = unoffered_.front();
    readers_.Offer(*code, inherited_count_ != 0);
    active_ns_ = context_.now_ns;
    inherited_count_ -= inherited_count_ != 0;
    if (code->module() && code->module()->runtime() && runtime_files_.size() < kMostRuntimeFiles)
      runtime_files_.push_back(code);
  }
  return unoffered_.empty();
}

void Target::OnThreadChange(ThreadChange change) {
  change.time_ns = context_.now_ns;
  ApplyOrHold(std::move(change));
}

void Target::OnFree(FreedBlock freed) { ApplyOrHold(freed); }

bool Target::Apply(const ThreadChange& change) {
  if (!CloseGapBefore(change.time_ns)) return false;
  switch (change.kind) {
    case ThreadChange::Kind::kStart:
      threads_.Start(change.tid, threads_.SystemNameOf(change.creator));
      break;
    case ThreadChange::Kind::kRename:
      // Within a gap, an exec that was lost may have followed.
      if (!gap_ || change.tid != pid_) threads_.Rename(change.tid, change.name);
      break;
    case ThreadChange::Kind::kExit:
      threads_.Exit(change.tid, context_.now_ns);
      for (const auto& reader : readers_.all()) reader->OnThreadExit(change.tid);
      if (!threads_.have_all_exited()) break;
      memory_.OnEnd(context_.drained_ns);
      if (was_sampled_) context_.symbolizer.OnProcessGone();
      break;
  }
  return true;
}

void Target::OnRegion(std::unique_ptr<SharedMemory> memory, TimelineReader::Start start,
                      std::shared_ptr<void> waiting) {
  offered_region_ = {std::move(memory), start, std::move(waiting)};
  TendRegion();
}

void Target::TendRegion() {
  // Until the gap has been looked into, the region may be that of a later image.
  if (gaps_waiting_ != 0) return;
  Status status;
  if (finding_region_ && finding_region_->is_over()) {
    const auto found = std::exchange(finding_region_, nullptr);
    // A search that overlaps an exec may have found the next image's.
    if (auto* memory = found->result(); memory && !is_replaced_ && !offered_region_) {
      if (memory->ok() && **memory)
        offered_region_ = {std::move(**memory), TimelineReader::Start::kFromOutside};
      if (!memory->ok() && !threads_.have_all_exited()) status = memory->error();
    }
  }
  if (auto offered = std::exchange(offered_region_, std::nullopt))
    status = readers_.AddRegion(std::move(offered->memory), offered->start);
  if (!status.ok()) region_trouble_ = DescribeRegionTrouble(pid_, status.error().message);
  if (finding_region_ || !std::exchange(wants_region_, false)) return;
  if (readers_.region() || is_replaced_ || threads_.have_all_exited()) return;
  finding_region_ = files_.Post([system = context_.system, pid = pid_](const TargetFiles::View&) {
    return system->FindRegion(pid);
  });
}

void Target::OnReplaced() {
  is_replaced_ = true;
  if (was_sampled_) context_.symbolizer.OnProcessGone();
  memory_.OnEnd(0);
  readers_.OnReplaced();
  lived_until_ns_ = context_.drained_ns;
  if (end_ns_ == 0 || !threads_.have_all_exited()) end_ns_ = context_.now_ns;
}

void Target::Resume(bool force) {
  is_forced_ = force;
  stuck_for_ns_ = 0;
  // A handover may yet come in this round, with the events from before a search could find them.
  const bool may_seek_region = context_.drained_ns == context_.now_ns;
  if (may_seek_region) TendRegion();
  const auto apply = [&](const auto& event) { return Apply(event); };
  while (!backlog_.empty() && std::visit(apply, backlog_.events().front())) backlog_.Pop();
  if (backlog_.empty() && gap_) CloseGapBefore(is_replaced_ ? INT64_MAX : context_.drained_ns);
  OfferOpenedModules();
  if (may_seek_region) TendRegion();
  if (needs_resync_ && backlog_.empty() && !has_gone() &&
      !(inspecting_ && !inspecting_->is_over())) {
    needs_resync_ = false;
    Resync(context_.now_ns);
  }
  is_forced_ = false;
}

bool Target::is_waiting() const {
  const auto is_moving = [](const Errand* errand) { return errand->StuckFor() < kErrandPatience; };
  return !backlog_.empty() || (finding_region_ && is_moving(finding_region_.get())) ||
         (!unoffered_.empty() && is_moving(unoffered_.front()->opening.get()));
}

bool Target::is_in_a_hurry() const {
  return !context_.backend.scope() || !readers_.all().empty() || is_in_doubt() || finding_region_ ||
         std::ranges::any_of(unoffered_, [](const auto& code) { return !code->was_put_off; });
}

bool Target::NeedsRounds() const {
  // A reader takes in the errands that a capture has led to.
  constexpr int64_t kTimeToRest = kSecond;
  const bool has_unfinished_work = !backlog_.empty() || !unoffered_.empty() || is_in_doubt() ||
                                   wants_region_ || finding_region_ || offered_region_;
  const bool has_busy_readers =
      readers_.region() || (!readers_.all().empty() && context_.now_ns - active_ns_ < kTimeToRest);
  return !has_ended_ && (has_unfinished_work || has_gone() || threads_.has_exited_ones() ||
                         has_busy_readers || memory_.follows_resident_size());
}

bool Target::TakesPartInCheckpoint() {
  const bool was_sampled = std::exchange(was_sampled_, false);
  const bool takes_part = was_sampled || !context_.backend.scope();
  if (takes_part) active_ns_ = context_.now_ns;
  return takes_part || !region_trouble_.empty();
}

void Target::BeginRound() {
  for (const auto& reader : readers_.all()) reader->BeginRound();
}

void Target::LookAtMemory(bool even_if_not_due) {
  if (backlog_.empty() && !is_replaced_ && !threads_.have_all_exited())
    memory_.LookAtResidentSize(even_if_not_due);
}

bool Target::EndRound(bool reads_all) {
  LookAtMemory(reads_all);
  mappings_of_round_ = 0;
  opened_in_round_.clear();
  // Each piece of a long run that the process lives in gets this note.
  if (!region_trouble_.empty()) context_.tables.Note(region_trouble_);
  const bool is_over = is_replaced_ || threads_.have_all_exited();
  if (!is_over) end_ns_ = 0;
  if (is_over && end_ns_ == 0) end_ns_ = context_.now_ns;
  const bool ends = is_over && !is_waiting();
  const ReaderRound round{context_.now_ns, backlog_.OldestCaptureTime(context_.now_ns), reads_all};
  bool is_done = true;
  for (const auto& reader : readers_.all())
    is_done &= ends ? reader->End(end_ns_, round) : reader->EndRound(round);
  if (!is_done || files_.works_aside()) active_ns_ = context_.now_ns;
  has_ended_ = ends && is_done && is_replaced_;
  return is_done;
}

void Target::Shrink() {
  code_.KeepAgreeing({}, 0, UINT64_MAX);
  unoffered_.clear();
  runtime_files_.clear();
}

}  // namespace isoprof
