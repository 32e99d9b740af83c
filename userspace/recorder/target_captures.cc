// How a target makes a sample of a capture, and what the capture may have to wait for.
#include <algorithm>

#include "base/text.h"
#include "recorder/target.h"

namespace isoprof {
namespace {

// Whether the sampler found something in a region for it.
bool HasSlot(const isoprof_capture& header) {
  return header.isolate != 0 || header.vm_tag != 0 || header.interpreter_count != 0;
}

}  // namespace

void Target::OnCapture(const Capture& capture) {
  if (backlog_.empty() && Apply(capture)) return;
  backlog_.Push(HeldCapture(capture));
  code_.Prepare(context_.tables);
  for (const auto& reader : readers_.all()) reader->Foresee(capture, code_);
}

bool Target::IsReadyFor(const Capture& capture) {
  if (!CloseGapBefore(static_cast<int64_t>(capture.header.time_ns))) return false;
  // One of these files may bring a reader.
  if (MustWaitFor(
          [&] { return OfferOpenedModules() ? nullptr : unoffered_.front()->opening.get(); }))
    return false;
  if (!readers_.region() && HasSlot(capture.header) && !is_forced_) {
    if (offered_region_ ||
        (finding_region_ ? finding_region_->StuckFor() < kErrandPatience : wants_region_))
      return false;
  }
  code_.Prepare(context_.tables);
  return std::none_of(readers_.all().begin(), readers_.all().end(), [&](const auto& reader) {
    return MustWaitFor([&] { return reader->Awaits(capture, code_); });
  });
}

bool Target::Apply(const Capture& capture) {
  const auto time_ns = static_cast<int64_t>(capture.header.time_ns);
  while (IsReadyFor(capture)) {
    for (const auto& reader : readers_.all()) reader->AdvanceTo(time_ns);
    const Unwound unwound = context_.stacks.Unwind(capture, code_);
    const bool may_be_unknown_code =
        unwound.end == UnwindEnd::kNotCode ||
        (unwound.end == UnwindEnd::kNoRule && unwound.frames.size() == 1);
    bool waits = false;
    if (unwound.end == UnwindEnd::kNotLoaded) {
      if (FetchRule(unwound.frames.back().address, waits)) continue;
    } else if (may_be_unknown_code && !context_.backend.sees_every_change()) {
      if (LookForUnknownCode(time_ns, waits)) continue;
    }
    if (waits) return false;
    const bool is_in_generated_code = std::any_of(
        unwound.frames.begin(), unwound.frames.end() - (unwound.end == UnwindEnd::kNotLoaded),
        [](const UnwoundFrame& frame) { return !frame.place; });
    if (is_in_generated_code && readers_.AddCodeLogs()) continue;
    Send(capture, unwound);
    if (!is_in_generated_code) return true;
    for (const auto& reader : readers_.all()) reader->OnStackInGeneratedCode(capture);
    return true;
  }
  return false;
}

bool Target::FetchRule(uint64_t address, bool& waits) {
  if (fetching_ && fetching_->facts->is_over()) {
    const RuleFetch done = *std::exchange(fetching_, std::nullopt);
    CodeFacts* facts = done.facts->result();
    if (facts) done.code->module()->Learn(done.offset, std::move(*facts));
    return facts != nullptr;
  }
  const std::shared_ptr<const MappedCode> code = code_.CodeAt(address);
  if (!code->opening) {
    const std::shared_ptr<MappedCode> opened = OpenNow(code->mapping, code->mapping.time_ns);
    opened->was_put_off = true;
    code_.Replace(code, opened);
    unoffered_.push_back(opened);
    return true;
  }
  if (!fetching_ && code->module()) {
    const uint64_t offset = code->OffsetOf(address);
    const auto read = [module = code->module()->shared_from_this(),
                       offset](const TargetFiles::View&) { return module->ReadFacts(offset); };
    fetching_ = {code, offset, files_.Post(read)};
  }
  const Errand* awaited =
      fetching_ ? static_cast<Errand*>(fetching_->facts.get()) : code->opening.get();
  waits = MustWaitFor(awaited);
  if (waits) return false;
  if (awaited->is_over() && (fetching_ || code->module())) return true;
  context_.tables.Note("some stacks are cut short, since " + Printable(code->mapping.path) +
                       " could not be read in time");
  return false;
}

// Junk addresses come here too, so looking in vain gets a twentieth of the time at most.
bool Target::LookForUnknownCode(int64_t time_ns, bool& waits) {
  if (!looking_) {
    if (time_ns <= looked_ns_ || context_.now_ns < next_look_ns_ || is_replaced_ || gap_)
      return false;
    looking_ = Inspect(false, nullptr);
  }
  waits = MustWaitFor(looking_.get());
  if (!looking_->is_over()) return false;
  const auto done = std::exchange(looking_, nullptr);
  const ProcessState* state = done->result();
  looked_ns_ = state ? state->begin_ns : context_.now_ns;
  if (!state || is_replaced_) return false;
  if (FillGaps(*state)) return true;
  next_look_ns_ = state->begin_ns + 20 * (state->end_ns - state->begin_ns);
  return false;
}

// A capture has none if its process is exiting.
StringId Target::TitleOf(const Capture& capture) {
  const std::string_view title = TextOf(capture.title);
  if (!title.empty() && title != title_) {
    title_ = title;
    title_id_ = {};
  }
  Tables& tables = context_.tables;
  if (!tables.IsCurrent(title_id_))
    title_id_ = tables.Cache(tables.String(Trim(WithoutCutCharacter(title_))));
  return title_id_.id;
}

void Target::Send(const Capture& capture, Unwound unwound) {
  const isoprof_capture& header = capture.header;
  Tables& tables = context_.tables;
  if (unwound.end == UnwindEnd::kNotCode &&
      static_cast<int64_t>(header.time_ns) < unknown_until_ns_)
    unwound.end = UnwindEnd::kChangesLost;
  if (unwound.end == UnwindEnd::kForeignCpu) {
    // A handler that was built without a port reads no registers at all.
    tables.Note(header.pc == 0 ? "isoprof has no port to this CPU, so samples have no native frames"
                               : threads_.process_name() +
                                     " is a 32-bit program, so its native frames are missing");
  }
  while (unwound.frames.size() > 1 && unwound.frames.front().sp < capture.caller_sp)
    unwound.frames = unwound.frames.subspan(1);
  Sample sample{.time_ns = static_cast<int64_t>(header.time_ns),
                .weight = static_cast<int64_t>(header.weight),
                .thread = threads_.IdOf(header.tid, TextOf(header.thread_name), context_.now_ns),
                .cpu = header.cpu,
                .state = static_cast<ThreadState>(header.state),
                .pace = capture.pace,
                .sleeps = capture.sleeps,
                .cgroup = context_.CgroupOf(capture.cgroup),
                .title = TitleOf(capture)};
  active_ns_ = context_.now_ns;
  was_sampled_ = true;
  if (header.local_tid != 0 && header.local_tid != header.tid)
    threads_.LearnLocalTid(header.tid, header.local_tid);
  const StackBuilder::Built built =
      context_.stacks.Build(capture, unwound, code_, readers_.all(), sample);
  sample.stack = built.stack;
  if (end_ns_ != 0) end_ns_ = std::max(end_ns_, sample.time_ns + 1);
  if (std::optional<Wake> wake = capture.wake) {
    wake->thread = sample.thread;
    wake->isolate = sample.isolate;
    wake->role = sample.role;
    wake->stack = sample.stack;
    tables.sink().OnWake(*wake);
  } else {
    SendSample(capture, sample, built.truncated);
  }
  context_.LimitTables();
}

void Target::SendSample(const Capture& capture, Sample sample, bool is_truncated) {
  const bool lacks_slot =
      capture.Has(ISOPROF_CAPTURE_SLOT_UNREAD) || (HasSlot(capture.header) && !readers_.region());
  if (lacks_slot && !capture.Has(ISOPROF_CAPTURE_NO_USER_STACK))
    context_.tables.Tally("samples.isolate_unknown");
  if (sample.state == ThreadState::kRunning) context_.symbolizer.OnBusy(sample.cpu);
  memory_.OnSample(capture, sample);
  context_.tables.sink().OnSample(sample);
  for (const auto& reader : readers_.all()) reader->OnSample(sample);
  if (context_.options.on_sample) context_.options.on_sample(capture, sample);
  ++context_.progress.samples;
  context_.progress.truncated += is_truncated;
}

}  // namespace isoprof
