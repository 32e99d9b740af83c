#include "runtimes/region/timeline_reader.h"

#include <utility>

#include "in_target/region/stream_list.h"

namespace isoprof {
namespace {

template <typename T>
T Load(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

TimelineReader::TimelineReader(const RegionView& region, std::string streams, Start start)
    : region_(region),
      streams_(std::move(streams)),
      lease_(region->readers, start == Start::kInProcess) {
  if (start == Start::kHandedOver) {
    has_lapsed_ = !Claim(ISOPROF_HANDOVER_OWNER);
    if (has_lapsed_) Claim(0);
    return;
  }
  // What was written before now is some other recorder's.
  last_number_ = Acquire(region_->header.blocks_opened);
  const size_t count = UsedOf(region_->blocks, region_->header.block_count);
  for (uint32_t index = 0; index < count; ++index) {
    Cursor cursor{index, Acquire(region_->blocks[index].number)};
    if (cursor.number > last_number_ || Acquire(region_->blocks[index].closed)) continue;
    if (Advance(cursor, nullptr)) open_.push_back(std::move(cursor));
  }
  events_before_ = Acquire(region_->header.events_closed);
  blocks_lost_ = events_read_ = events_read_early_ = 0;
  has_lapsed_ = !Claim(0);
}

TimelineReader::~TimelineReader() {
  lease_.Release();
  RequestReview();
}

bool TimelineReader::Claim(uint64_t owner) {
  const bool claimed = lease_.Claim(owner, region_.Ticks(), [&](isoprof_reader& entry) {
    Publish(entry.blocks_read, 0);
    SetText(entry.streams, streams_);
  });
  if (claimed) RequestReview();
  return claimed;
}

void TimelineReader::RequestReview() {
  isoprof_switches& switches = region_->switches;
  ++Shared(switches.requests);
  for (uint8_t& flag : switches.flags) Shared(flag).store(1);
  Shared(switches.review_ticks).store(0);
}

bool TimelineReader::Wants(uint8_t stream) {
  std::optional<bool>& listed = listed_[stream];
  if (!listed) {
    if (stream == 0 || stream >= Acquire(region_->header.stream_count)) return false;
    listed = ListHasStream(streams_, region_.NameOf(Acquire(region_->streams[stream].name)).text);
  }
  // It may have been forced on when the event was written, and off since.
  return *listed || Acquire(region_->streams[stream].forced) != ISOPROF_STREAM_BY_LIST;
}

bool TimelineReader::Read(RawEventSink& sink, uint64_t max_blocks) {
  if (!lease_.held()) {
    has_lapsed_ = true;
    Claim(0);
  }
  if (isoprof_reader* entry = lease_.held()) Publish(entry->heartbeat_ticks, region_.Ticks());
  events_closed_ = Acquire(region_->header.events_closed);
  events_read_ += std::exchange(events_read_early_, 0);
  const uint64_t closed = Acquire(region_->header.blocks_closed);
  const uint64_t opened = std::max(Acquire(region_->header.blocks_opened), last_number_);
  std::erase_if(open_, [&](Cursor& cursor) { return !Advance(cursor, &sink); });

  if (opened - last_number_ > ISOPROF_MAX_BLOCKS) {
    blocks_lost_ += opened - ISOPROF_MAX_BLOCKS - last_number_;
    last_number_ = opened - ISOPROF_MAX_BLOCKS;
  }
  for (; last_number_ < opened && max_blocks > 0; --max_blocks) {
    Cursor cursor{.number = ++last_number_};
    cursor.index =
        Acquire(region_->block_log[cursor.number % ISOPROF_MAX_BLOCKS]) % ISOPROF_MAX_BLOCKS;
    if (Advance(cursor, &sink) && open_.size() < ISOPROF_MAX_BLOCKS)
      open_.push_back(std::move(cursor));
  }
  counts_events_ = events_closed_ != 0;
  if (last_number_ < opened) return false;
  if (const uint64_t known = events_before_ + events_read_;
      blocks_lost_ != 0 && events_closed_ > known)
    events_lost_ = std::max(events_lost_, events_closed_ - known);
  if (isoprof_reader* entry = lease_.held()) Publish(entry->blocks_read, closed);
  return true;
}

// Returns whether the block may still grow.
bool TimelineReader::Advance(Cursor& cursor, RawEventSink* sink) {
  const isoprof_block& block = region_->blocks[cursor.index];
  const bool is_ours = Acquire(block.number) == cursor.number;
  const bool closed = Acquire(block.closed);
  const uint32_t used =
      std::clamp<uint32_t>(Acquire(block.used), cursor.offset, ISOPROF_BLOCK_BYTES);
  copy_.assign(block.records + cursor.offset, used - cursor.offset);
  const uint32_t tid = Acquire(block.tid);
  const uint64_t events_closed = Acquire(block.events_closed);
  char name[sizeof block.thread_name];
  std::memcpy(name, block.thread_name, sizeof name);
  if (!is_ours || !StampHolds(block.number, cursor.number)) {
    ++blocks_lost_;
    events_read_ += cursor.events;
    return false;
  }
  cursor.offset = used;
  if (sink && !copy_.empty()) {
    sink->OnThread(tid, TextOf(name));
    sink->OnIsolate(cursor.isolate, cursor.isolate_name);
  }
  Parse(copy_, cursor, sink);
  if (closed && events_closed > events_before_)
    (events_closed <= events_closed_ ? events_read_ : events_read_early_) += cursor.events;
  return !closed;
}

void TimelineReader::Parse(std::string_view records, Cursor& cursor, RawEventSink* sink) {
  while (records.size() >= sizeof(isoprof_record)) {
    const auto record = Load<isoprof_record>(records);
    if (record.size < sizeof record || record.size > records.size()) return;
    std::string_view rest = records.substr(sizeof record, record.size - sizeof record);
    records.remove_prefix(record.size);
    items_.clear();
    while (rest.size() >= sizeof(isoprof_item)) {
      const auto item = Load<isoprof_item>(rest);
      const std::string_view value = rest.substr(sizeof item, item.length);
      const bool is_text = item.type == ISOPROF_ITEM_STRING || item.type == ISOPROF_ITEM_NAME;
      if (is_text || value.size() == sizeof(uint64_t))
        items_.push_back({item.key, item.type, value});
      rest.remove_prefix(std::min(sizeof item + PaddedTo8(item.length), rest.size()));
    }
    if (record.kind == ISOPROF_RECORD_ISOLATE) {
      cursor.isolate = record.value;
      cursor.isolate_name = items_.empty() ? "" : items_.front().value.substr(0, ISOPROF_MAX_TEXT);
      if (sink) sink->OnIsolate(cursor.isolate, cursor.isolate_name);
      continue;
    }
    ++cursor.events;
    if (sink && record.kind <= ISOPROF_RECORD_FLOW_END && Wants(record.stream))
      sink->OnEvent({record, items_});
  }
}

std::vector<OpenSpan> TimelineReader::OpenSpans() {
  constexpr size_t kMaxSpans = 100'000;
  std::vector<OpenSpan> spans;
  for (const isoprof_slot& slot :
       std::span(region_->slots, UsedOf(region_->slots, region_->header.slot_count))) {
    const isoprof_slot_state thread = slot.state;
    for (const isoprof_open_span& shared :
         std::span(slot.spans, thread.tid == 0 ? 0 : UsedOf(slot.spans, slot.spans_used))) {
      const auto span = CopyStamped(shared, shared.begin_ticks);
      if (!span || !Wants(static_cast<uint8_t>(span->stream))) continue;
      spans.push_back({thread.tid, std::string(TextOf(thread.name)), *span});
      if (spans.size() == kMaxSpans) return spans;
    }
  }
  return spans;
}

}  // namespace isoprof
