// Writes one thread's events to its block, and keeps its open spans in its slot. Only that thread
// calls it. The hot paths are inline and take no lock; changing the block takes one.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compat/compiler.h"
#include "in_target/timeline/vm_tables.h"
#include "model/records.h"

namespace isoprof {

// Appends an isoprof_item and its value to `items`. False, and nothing appended, if an event would
// become too large.
bool AppendItem(std::string& items, uint32_t key, uint16_t type, std::string_view value);

// What goes with a fiber while its span is suspended.
struct SuspendedSpan {
  uint64_t async_id;  // of the whole; 0 if nothing is suspended
  uint32_t name;
  uint32_t stream;
  char text[sizeof(isoprof_open_span::text)];
};

class EventWriter {
 public:
  EventWriter(VmTables& tables, isoprof_slot& slot);

  // `now` is the event's time, in ticks.
  bool IsOn(uint32_t stream, uint64_t now) {
    if (IsReviewDue(now)) [[unlikely]]
      Review();
    return IsFlagged(stream);
  }

  // `isolate` is as in the slot. `record.size` is filled in here.
  void Write(isoprof_record record, uint64_t isolate, std::string_view items = {}) {
    record.size = static_cast<uint16_t>(sizeof record + items.size());
    if (!IsPrepared(record.size, isolate) && !Prepare(record.size, isolate)) [[unlikely]]
      return;
    Append(record, items);
  }

  // Returns 0 if too many are open.
  uint64_t Begin(uint32_t stream, uint32_t name, uint64_t now, std::string_view text = {});
  void End(uint64_t handle, uint64_t now, uint8_t kind = 0);

  // Ends the stretch that the span has run for. Its first makes the whole begin, as async work with
  // the id `unused_id`.
  SuspendedSpan Suspend(uint64_t handle, uint64_t now, uint64_t unused_id);
  uint64_t Resume(const SuspendedSpan& suspended, uint64_t now);

  // The usual case of a span, which calls nothing. They give 0 or false, and have done nothing, if
  // it takes IsOn and Begin, or End.
  uint64_t TryBegin(uint32_t stream, uint32_t name) {
    if (!counts_cycles_ || free_count_ == 0 || name == 0 || !IsFlagged(stream)) [[unlikely]]
      return 0;
    const uint64_t now = ReadCycleCounter();
    if (IsReviewDue(now)) [[unlikely]]
      return 0;
    return Open(stream, name, now);
  }

  bool TryEnd(uint64_t handle) {
    const uint32_t index = handle % ISOPROF_MAX_OPEN_SPANS;
    isoprof_open_span& span = slot_.spans[index];
    if (!counts_cycles_ || !IsOpen(handle) || has_items_[index] ||
        !IsPrepared(sizeof(isoprof_record), span.isolate)) [[unlikely]]
      return false;
    Append(RecordOf(span, 0, ReadCycleCounter()), {});
    Close(index, span);
    return true;
  }

  // Where the arguments of an open span are gathered; null if it is not open.
  std::string* ItemsOf(uint64_t handle);

  // For a thread that ends: its open spans are written as unfinished.
  void EndAll();
  // The next event starts a new block, as it must once the thread's name has changed.
  void CloseBlock();

 private:
  bool IsReviewDue(uint64_t now) const {
    return now >= Shared(switches_.review_ticks).load(std::memory_order_relaxed);
  }
  bool IsFlagged(uint32_t stream) const {
    return stream < ISOPROF_MAX_STREAMS &&
           Shared(switches_.flags[stream]).load(std::memory_order_relaxed);
  }
  bool IsPrepared(size_t size, uint64_t isolate) const {
    return isolate == isolate_ && size <= ISOPROF_BLOCK_BYTES - used_;
  }
  bool IsOpen(uint64_t handle) const {
    return handle != 0 && handles_[handle % ISOPROF_MAX_OPEN_SPANS] == handle;
  }

  static isoprof_record RecordOf(const isoprof_open_span& span, uint8_t kind, uint64_t now) {
    return {sizeof(isoprof_record), kind, static_cast<uint8_t>(span.stream), span.name,
            span.begin_ticks,       now};
  }

  // Takes the last of the free entries.
  uint64_t Open(uint32_t stream, uint32_t name, uint64_t now) {
    const uint32_t index = free_[--free_count_];
    const uint64_t handle = handles_[index] = (next_handle_ += ISOPROF_MAX_OPEN_SPANS) + index;
    isoprof_open_span& span = slot_.spans[index];
    span.isolate = slot_.state.isolate;
    span.name = name;
    span.stream = stream;
    Publish(span.begin_ticks, now);
    return handle;
  }

  void Close(uint32_t index, isoprof_open_span& span) {
    Publish(span.begin_ticks, 0);
    std::atomic_thread_fence(std::memory_order_release);
    handles_[index] = 0;
    free_[free_count_++] = static_cast<uint16_t>(index);
  }

  void Append(const isoprof_record& record, std::string_view items) {
    auto* to = reinterpret_cast<isoprof_record*>(block_->records + used_);
    // A recorder had these lines last. Past the block lies more of the region.
    ISOPROF_PREFETCH(to + 16);
    *to = record;
    if (!items.empty()) {
      std::memcpy(to + 1, items.data(), items.size());
      other_bytes_ += items.size();
    }
    used_ += record.size;
    Publish(block_->used, used_);
  }

  void Review();
  bool Prepare(size_t size, uint64_t isolate);
  bool AddEntry();
  void WriteEdgeOfWhole(uint32_t index, EventKind kind, uint64_t ticks, uint64_t async_id);

  VmTables& tables_;
  isoprof_switches& switches_;
  isoprof_slot& slot_;
  const bool counts_cycles_;
  isoprof_block* block_ = nullptr;
  uint32_t used_ = ISOPROF_BLOCK_BYTES;
  // Of `used_`, what is not the fixed part of an event. So events are counted at no cost to a span.
  uint32_t other_bytes_ = 0;
  uint32_t entry_count_ = 0;
  uint32_t free_count_ = 0;
  uint64_t isolate_ = 0;  // that of the block's last event
  uint64_t next_handle_;
  std::vector<std::string> items_;
  std::vector<uint64_t> wholes_;  // by entry, the async id of a span that was resumed
  std::array<bool, ISOPROF_MAX_OPEN_SPANS> has_items_{};
  std::array<uint16_t, ISOPROF_MAX_OPEN_SPANS> free_{};
  std::array<uint64_t, ISOPROF_MAX_OPEN_SPANS> handles_{};
};

}  // namespace isoprof
