#include "in_target/timeline/event_writer.h"

#include <utility>

namespace isoprof {

bool AppendItem(std::string& items, uint32_t key, uint16_t type, std::string_view value) {
  constexpr size_t kMaxItemBytes = 8192;
  const isoprof_item item{key, type, static_cast<uint16_t>(value.size())};
  const size_t size = items.size() + sizeof item + PaddedTo8(value.size());
  if (size > kMaxItemBytes) return false;
  items.reserve(size);
  items.append(reinterpret_cast<const char*>(&item), sizeof item).append(value).resize(size);
  return true;
}

// Each writer counts its handles from a start of its own, so another's handle matches none here.
EventWriter::EventWriter(VmTables& tables, isoprof_slot& slot)
    : tables_(tables),
      switches_(tables.region->switches),
      slot_(slot),
      counts_cycles_(tables.region.CountsCycles()) {
  static std::atomic<uint64_t> writers;
  next_handle_ = (++writers * 0x9e3779b97f4a7c15U) & ~uint64_t{ISOPROF_MAX_OPEN_SPANS - 1};
}

void EventWriter::Review() {
  const std::lock_guard lock(tables_.mutex);
  tables_.streams.Review();
}

bool EventWriter::Prepare(size_t size, uint64_t isolate) {
  // An isolate may be long gone when its events are read, so its name goes with them.
  constexpr size_t kIsolateBytes =
      sizeof(isoprof_record) + sizeof(isoprof_item) + sizeof(isoprof_isolate_entry::name);
  if (size + kIsolateBytes > ISOPROF_BLOCK_BYTES - used_) {
    CloseBlock();
    const std::lock_guard lock(tables_.mutex);
    block_ = tables_.blocks.Open(slot_.state);
    if (!block_) {
      tables_.region.Tally(ISOPROF_TALLY_OUT_OF_MEMORY);
      return false;
    }
    used_ = other_bytes_ = 0;
    isolate_ = 0;
  }
  if (isolate == isolate_) return true;
  isolate_ = isolate;
  struct {
    isoprof_item item;
    char text[sizeof(isoprof_isolate_entry::name)];
  } name{{.type = ISOPROF_ITEM_NAME}, {}};
  if (const isoprof_isolate_entry* entry =
          tables_.isolates.FindEvenIfDestroyed(HandleOf(isolate))) {
    name.item.length = static_cast<uint16_t>(TextOf(entry->name).copy(name.text, sizeof name.text));
  }
  const std::string_view items(reinterpret_cast<const char*>(&name),
                               sizeof name.item + PaddedTo8(name.item.length));
  Append({.size = static_cast<uint16_t>(sizeof(isoprof_record) + items.size()),
          .kind = ISOPROF_RECORD_ISOLATE,
          .value = isolate},
         items);
  other_bytes_ += sizeof(isoprof_record);
  return true;
}

bool EventWriter::AddEntry() {
  const uint32_t index = entry_count_;
  if (index >= ISOPROF_MAX_OPEN_SPANS) {
    tables_.region.Tally(ISOPROF_TALLY_OPEN_SPANS_FULL);
    return false;
  }
  ClearStamp(slot_.spans[index].begin_ticks);
  Publish(slot_.spans_used, ++entry_count_);
  free_[free_count_++] = static_cast<uint16_t>(index);
  return true;
}

uint64_t EventWriter::Begin(uint32_t stream, uint32_t name, uint64_t now, std::string_view text) {
  if (free_count_ == 0 && !AddEntry()) return 0;
  if (name == 0) SetText(slot_.spans[free_[free_count_ - 1]].text, text);
  return Open(stream, name, now);
}

void EventWriter::End(uint64_t handle, uint64_t now, uint8_t kind) {
  if (!IsOpen(handle)) return tables_.region.Tally(ISOPROF_TALLY_UNBALANCED_CALL);
  const uint32_t index = handle % ISOPROF_MAX_OPEN_SPANS;
  isoprof_open_span& span = slot_.spans[index];
  Write(RecordOf(span, kind, now), span.isolate,
        has_items_[index] ? std::string_view(items_[index]) : std::string_view());
  const uint64_t whole = index < wholes_.size() ? std::exchange(wholes_[index], 0) : 0;
  if (whole != 0 && kind == 0) WriteEdgeOfWhole(index, EventKind::kAsyncEnd, now, whole);
  if (std::exchange(has_items_[index], false)) items_[index].clear();
  Close(index, span);
}

void EventWriter::WriteEdgeOfWhole(uint32_t index, EventKind kind, uint64_t ticks,
                                   uint64_t async_id) {
  const isoprof_open_span& span = slot_.spans[index];
  Write({0, static_cast<uint8_t>(kind), static_cast<uint8_t>(span.stream), span.name, ticks,
         async_id},
        span.isolate, has_items_[index] ? std::string_view(items_[index]) : std::string_view());
}

SuspendedSpan EventWriter::Suspend(uint64_t handle, uint64_t now, uint64_t unused_id) {
  if (!IsOpen(handle)) return tables_.region.Tally(ISOPROF_TALLY_UNBALANCED_CALL), SuspendedSpan{};
  const uint32_t index = handle % ISOPROF_MAX_OPEN_SPANS;
  const isoprof_open_span& span = slot_.spans[index];
  SuspendedSpan suspended{index < wholes_.size() ? std::exchange(wholes_[index], 0) : 0, span.name,
                          span.stream};
  if (span.name == 0) SetText(suspended.text, TextOf(span.text));
  if (suspended.async_id == 0)
    WriteEdgeOfWhole(index, EventKind::kAsyncBegin, span.begin_ticks,
                     suspended.async_id = unused_id);
  End(handle, now);
  return suspended;
}

uint64_t EventWriter::Resume(const SuspendedSpan& suspended, uint64_t now) {
  wholes_.resize(ISOPROF_MAX_OPEN_SPANS);
  const uint64_t handle = Begin(suspended.stream, suspended.name, now, TextOf(suspended.text));
  if (handle == 0) return 0;
  // Having items keeps it from TryEnd().
  std::string& items = *ItemsOf(handle);
  wholes_[handle % ISOPROF_MAX_OPEN_SPANS] = suspended.async_id;
  if (suspended.name == 0) AppendItem(items, 0, ISOPROF_ITEM_NAME, TextOf(suspended.text));
  return handle;
}

std::string* EventWriter::ItemsOf(uint64_t handle) {
  if (!IsOpen(handle)) return tables_.region.Tally(ISOPROF_TALLY_UNBALANCED_CALL), nullptr;
  const size_t index = handle % ISOPROF_MAX_OPEN_SPANS;
  if (index >= items_.size()) items_.resize(index + 1);
  has_items_[index] = true;
  return &items_[index];
}

void EventWriter::EndAll() {
  const uint64_t now = tables_.region.Ticks();
  for (const uint64_t handle : handles_) {
    if (handle != 0) End(handle, now, ISOPROF_RECORD_UNFINISHED_SPAN);
  }
  CloseBlock();
}

void EventWriter::CloseBlock() {
  if (!block_) return;
  const std::lock_guard lock(tables_.mutex);
  tables_.blocks.Close(*block_, (used_ - other_bytes_) / sizeof(isoprof_record));
  block_ = nullptr;
  used_ = ISOPROF_BLOCK_BYTES;
}

}  // namespace isoprof
