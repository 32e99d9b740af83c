#include "runtimes/region/region_events.h"

#include "base/units.h"

namespace isoprof {
namespace {

using Start = TimelineReader::Start;

template <typename T>
T NumberIn(const void* bytes) {
  T number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

EventKind KindOfRecord(uint8_t kind) {
  if (kind == ISOPROF_RECORD_FLOW_BEGIN) return EventKind::kFlowBegin;
  if (kind == ISOPROF_RECORD_FLOW_END) return EventKind::kFlowEnd;
  return kind < ISOPROF_RECORD_GIVEN_SPAN ? static_cast<EventKind>(kind) : EventKind::kSpan;
}

}  // namespace

RegionEvents::RegionEvents(VmHost& host, const RegionContext& context, const RegionView& region,
                           RegionNames& names, Start start)
    : host_(host),
      clock_(context.clock),
      region_(region),
      names_(names),
      has_own_pids_(Acquire(region->header.pid) != host.pid()),
      since_ns_(start == Start::kHandedOver ? 0 : MonotonicNow()),
      timeline_(region, context.streams, start) {}

int64_t RegionEvents::TimeOf(uint64_t ticks) const {
  if (region_.tick_source() == TickSource::kCycleCounter) return clock_.ToTime(ticks);
  return static_cast<int64_t>(ticks - clock_offset_ns_);
}

bool RegionEvents::Read(bool all) {
  // About 20 ms of work, after which the captures have their turn.
  constexpr uint64_t kBlocksPerRound = 256;
  read_ns_ = MonotonicNow();
  const bool done = timeline_.Read(*this, all ? uint64_t{ISOPROF_MAX_BLOCKS} : kBlocksPerRound);
  if (timeline_.blocks_lost() != blocks_lost_) {
    tables_.Tally("timeline.blocks_lost", timeline_.blocks_lost() - blocks_lost_);
    tables_.Note(
        "events came faster than they could be read, and some are missing; switch streams off");
    blocks_lost_ = timeline_.blocks_lost();
  }
  if (timeline_.events_lost() > events_lost_) {
    tables_.Tally("timeline.events_lost", timeline_.events_lost() - events_lost_);
    events_lost_ = timeline_.events_lost();
  }
  if (timeline_.has_lapsed()) {
    tables_.Note(
        "events may be missing: the recorder stalled for 3 s, or the VM has 8 recorders already");
  }
  return done;
}

void RegionEvents::SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns) {
  const std::vector<OpenSpan> spans = timeline_.OpenSpans();
  for (const OpenSpan& open : spans) still_open_.emplace(open.tid, open.span.begin_ticks);
  Read(true);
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

void RegionEvents::OnThread(uint32_t tid, std::string_view name) {
  local_tid_ = tid;
  current_.thread = host_.ThreadOf(has_own_pids_ ? host_.TidOf(tid) : tid, name);
}

void RegionEvents::OnIsolate(uint64_t isolate, std::string_view name) {
  current_.isolate = names_.Isolate(HandleOf(isolate), name);
  current_.role = RoleOf(current_.isolate, isolate >> ISOPROF_ROLE_SHIFT);
}

void RegionEvents::OnEvent(const RawEvent& raw) {
  if (!still_open_.empty()) still_open_.erase({local_tid_, raw.record.ticks});
  Send(Convert(raw), tables_.sink());
}

// One event with a date for its time would stretch the whole recording over decades.
void RegionEvents::Send(const Event& event, RecordSink& to) {
  constexpr int64_t kMostAhead = 3600 * kSecond;
  if (event.time_ns + event.duration_ns - read_ns_ < kMostAhead) return to.OnEvent(event);
  tables_.Tally("timeline.bad_time");
  tables_.Note("events that lie in the future were left out; take their times from isoprof_now");
}

Event RegionEvents::Convert(const RawEvent& raw) {
  const isoprof_record& record = raw.record;
  const auto time_of = [&](uint64_t value) {
    const int64_t time_ns = record.kind == ISOPROF_RECORD_GIVEN_SPAN
                                ? static_cast<int64_t>(value - clock_offset_ns_)
                                : TimeOf(value);
    return std::max<int64_t>(time_ns, 0);
  };
  Event event = current_;
  event.kind = KindOfRecord(record.kind);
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
    event.crosses_isolates = record.value >> ISOPROF_ASYNC_MARK_SHIFT == ISOPROF_ASYNC_MARK;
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
