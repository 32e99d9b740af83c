#include "recorder/vm.h"

#include "base/units.h"
#include "in_target/region/tallies.h"

namespace isoprof {
namespace {

using Start = TimelineReader::Start;

template <typename T>
T NumberIn(const void* bytes) {
  T number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

}  // namespace

Vm::Vm(const Context& context, uint32_t pid, RegionView region, Start start)
    : context_(context),
      pid_(pid),
      region_(std::move(region)),
      has_own_pids_(Acquire(region_->header.pid) != pid),
      clock_offset_ns_(ClockOffsetOf(pid)),
      since_ns_(start == Start::kHandedOver ? 0 : MonotonicNow()),
      names_(region_, context.tables, pid),
      timeline_(region_, context.streams, start),
      idle_read_ns_(MonotonicNow()) {
  ReadCode();
  if (start == Start::kHandedOver) return;
  // What happened before now is no part of this recording.
  idle_.Read(region_, [](uint64_t, uint64_t) {});
  ReadTallies(false);
  TakeSnapshotRequest();
}

int64_t Vm::TimeOf(uint64_t ticks) const {
  if (region_.tick_source() == TickSource::kCycleCounter) return context_.clock.ToTime(ticks);
  return static_cast<int64_t>(ticks - clock_offset_ns_);
}

void Vm::NoteThread(uint32_t local_tid, uint32_t tid) {
  if (!has_own_pids_) return;
  if (tids_.size() > 4 * ISOPROF_MAX_SLOTS) {
    tids_.clear();
    has_asked_for_tids_ = false;
  }
  tids_[local_tid] = tid;
}

uint32_t Vm::TidOf(uint32_t local_tid) {
  if (!has_own_pids_) return local_tid;
  if (!tids_.contains(local_tid)) {
    // For a thread that has gone, the local id has to do.
    NoteThread(local_tid, local_tid);
    if (std::exchange(has_asked_for_tids_, true)) return local_tid;
    for (const auto& [tid, thread] : context_.processes.Get(pid_).threads) {
      if (const std::optional<uint32_t> local = LocalIdOf(tid)) tids_[*local] = tid;
    }
  }
  return tids_[local_tid];
}

void Vm::ReadCode() {
  JitCode& code = context_.processes.Get(pid_).code.generated();
  code_.Read(region_, [&](const CodeReader::Change& change) {
    code.Change(TimeOf(change.ticks), {change.start, change.size, std::string(change.name)});
  });
}

bool Vm::ReadEvents(bool all) {
  // About 20 ms of work, after which the captures have their turn.
  constexpr uint64_t kBlocksPerRound = 256;
  read_ns_ = MonotonicNow();
  has_asked_for_tids_ = false;
  const bool done = timeline_.Read(*this, all ? uint64_t{ISOPROF_MAX_BLOCKS} : kBlocksPerRound);
  if (timeline_.blocks_lost() != blocks_lost_) {
    context_.tables.Tally("timeline.blocks_lost", timeline_.blocks_lost() - blocks_lost_);
    context_.tables.Note(
        "events came faster than they could be read, and some are missing; switch streams off");
    blocks_lost_ = timeline_.blocks_lost();
  }
  if (timeline_.has_lapsed()) {
    context_.tables.Note(
        "events may be missing: the recorder stalled for 3 s, or the VM has 8 recorders already");
  }
  ReadTallies(true);
  return done;
}

void Vm::ReadTallies(bool count) {
  for (size_t i = 0; i < tallies_.size(); ++i) {
    const uint64_t total = Acquire(region_->header.tallies[i]);
    if (count && total > tallies_[i])
      context_.tables.Tally(kRegionTallyNames[i], total - tallies_[i]);
    tallies_[i] = total;
  }
}

void Vm::ReadIdleTimes(int64_t now_ns, bool even_if_not_due) {
  if (now_ns < idle_due_ns_ && !even_if_not_due) return;
  const uint64_t now_ticks = region_.Ticks();
  int64_t count = 0;
  idle_.Read(region_, [&](uint64_t handle, uint64_t ticks) {
    const int64_t idle_ns =
        std::min(TimeOf(now_ticks) - TimeOf(now_ticks - ticks), now_ns - idle_read_ns_);
    if (idle_ns <= 0) return;
    context_.tables.sink().OnIdleTime({names_.Isolate(handle), idle_read_ns_, now_ns, idle_ns});
    ++count;
  });
  idle_read_ns_ = std::max(idle_read_ns_, now_ns);
  // Thousands of idle isolates must not flood the recording.
  idle_due_ns_ = now_ns + std::clamp(count * kMillisecond, 100 * kMillisecond, 5 * kSecond);
}

std::optional<std::string> Vm::TakeSnapshotRequest() {
  const uint64_t request = Acquire(region_->header.snapshot_request);
  if (std::exchange(snapshot_request_, request) == request) return std::nullopt;
  const auto reason = static_cast<uint32_t>(request);
  return reason == 0 ? "the VM's request" : region_.NameOf(reason).text;
}

void Vm::SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns) {
  const std::vector<OpenSpan> spans = timeline_.OpenSpans();
  for (const OpenSpan& open : spans) still_open_.emplace(open.tid, open.span.begin_ticks);
  ReadEvents(true);
  const int64_t until_ns = end_ns.value_or(MonotonicNow());
  for (const auto& [tid, thread_name, span] : spans) {
    if (!still_open_.contains({tid, span.begin_ticks})) continue;
    OnThread(tid, thread_name);
    OnIsolate(span.isolate, {});
    const RawEvent::Item text{0, ISOPROF_ITEM_NAME, TextOf(span.text)};
    const isoprof_record record{0,
                                ISOPROF_RECORD_UNFINISHED_SPAN,
                                static_cast<uint8_t>(span.stream),
                                span.name,
                                span.begin_ticks,
                                span.begin_ticks};
    Event event = Convert({record, {&text, span.name == 0 ? 1U : 0U}});
    event.duration_ns = until_ns > event.time_ns ? until_ns - event.time_ns : 0;
    Send(event, to);
  }
  still_open_.clear();
}

void Vm::OnThread(uint32_t tid, std::string_view name) {
  local_tid_ = tid;
  current_.thread = context_.processes.IdOf(context_.processes.Get(pid_), TidOf(tid), name);
}

void Vm::OnIsolate(uint64_t isolate, std::string_view name) {
  current_.isolate = names_.Isolate(HandleOf(isolate), name);
  current_.role = RoleOf(current_.isolate, isolate >> ISOPROF_ROLE_SHIFT);
}

void Vm::OnEvent(const RawEvent& raw) {
  if (!still_open_.empty()) still_open_.erase({local_tid_, raw.record.ticks});
  Send(Convert(raw), context_.tables.sink());
}

// One event with a date for its time would stretch the whole recording over decades.
void Vm::Send(const Event& event, RecordSink& to) {
  constexpr int64_t kMostAhead = 3600 * kSecond;
  if (event.time_ns + event.duration_ns - read_ns_ < kMostAhead) return to.OnEvent(event);
  context_.tables.Tally("timeline.bad_time");
  context_.tables.Note(
      "events that lie in the future were left out; take their times from isoprof_now");
}

Event Vm::Convert(const RawEvent& raw) {
  const isoprof_record& record = raw.record;
  const auto time_of = [&](uint64_t value) {
    const int64_t time_ns = record.kind == ISOPROF_RECORD_GIVEN_SPAN
                                ? static_cast<int64_t>(value - clock_offset_ns_)
                                : TimeOf(value);
    return std::max<int64_t>(time_ns, 0);
  };
  Event event = current_;
  event.kind = record.kind < ISOPROF_RECORD_GIVEN_SPAN ? static_cast<EventKind>(record.kind)
                                                       : EventKind::kSpan;
  event.unfinished = record.kind == ISOPROF_RECORD_UNFINISHED_SPAN;
  event.time_ns = time_of(record.ticks);
  // A span may have been open for days when the recorder came.
  if (record.kind != ISOPROF_RECORD_GIVEN_SPAN) event.time_ns = std::max(event.time_ns, since_ns_);
  event.stream = names_.Name(Acquire(region_->streams[record.stream].name));
  event.name = names_.Name(record.name);
  if (event.kind == EventKind::kSpan) {
    event.duration_ns = std::max<int64_t>(time_of(record.value) - event.time_ns, 0);
  } else if (event.kind == EventKind::kCounter) {
    event.value = NumberIn<double>(&record.value);
  } else {
    event.async_id = record.value;
  }
  arguments_.clear();
  for (const RawEvent::Item& item : raw.items) {
    if (item.type == ISOPROF_ITEM_NAME) {
      event.name = 0;
      event.text = item.value;
    } else if (item.type == ISOPROF_ITEM_STRING) {
      arguments_.push_back({names_.Name(item.key), item.value});
    } else if (item.type == ISOPROF_ITEM_INT) {
      arguments_.push_back({names_.Name(item.key), NumberIn<int64_t>(item.value.data())});
    } else if (item.type == ISOPROF_ITEM_FLOAT) {
      arguments_.push_back({names_.Name(item.key), NumberIn<double>(item.value.data())});
    }
  }
  if (event.name == 0 && event.text.empty()) event.text = "[unnamed]";
  event.arguments = arguments_;
  return event;
}

}  // namespace isoprof
