// Writes one thread's events to its block, and keeps its open spans in its slot. Only that thread
// calls it. The hot paths are inline and take no lock; changing the block takes one.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "timeline/vm_tables.h"

namespace isoprof {

// Appends an isoprof_item and its value to `items`. False, and nothing appended, if an event would
// become too large.
bool AppendItem(std::string& items, uint32_t key, uint16_t type, std::string_view value);

class EventWriter {
 public:
  EventWriter(VmTables& tables, isoprof_slot& slot);

  // `now` is the event's time, in ticks.
  bool IsOn(uint32_t stream, uint64_t now) {
    if (now >= Shared(switches_.review_ticks).load(std::memory_order_relaxed)) [[unlikely]]
      Review();
    return stream < ISOPROF_MAX_STREAMS &&
           Shared(switches_.flags[stream]).load(std::memory_order_relaxed);
  }

  // `isolate` is as in the slot. `record.size` is filled in here.
  void Write(isoprof_record record, uint64_t isolate, std::string_view items = {}) {
    record.size = static_cast<uint16_t>(sizeof record + items.size());
    if ((isolate != isolate_ || record.size > ISOPROF_BLOCK_BYTES - used_) &&
        !Prepare(record.size, isolate)) [[unlikely]]
      return;
    Append(record, items);
  }

  // Returns 0 if too many are open.
  uint64_t Begin(uint32_t stream, uint32_t name, uint64_t now, std::string_view text = {}) {
    if (free_count_ == 0 && !AddEntry()) [[unlikely]]
      return 0;
    const uint32_t index = free_[--free_count_];
    isoprof_open_span& span = slot_.spans[index];
    span.isolate = slot_.state.isolate;
    span.name = name;
    span.stream = stream;
    if (name == 0) SetText(span.text, text);
    Publish(span.begin_ticks, now);
    return handles_[index] = (next_handle_ += ISOPROF_MAX_OPEN_SPANS) + index;
  }

  void End(uint64_t handle, uint64_t now, uint8_t kind = 0) {
    if (!IsOpen(handle)) [[unlikely]]
      return;
    const uint32_t index = handle % ISOPROF_MAX_OPEN_SPANS;
    isoprof_open_span& span = slot_.spans[index];
    const isoprof_record record{
        0, kind, static_cast<uint8_t>(span.stream), span.name, span.begin_ticks, now};
    if (index < items_.size() && !items_[index].empty()) {
      Write(record, span.isolate, items_[index]);
      items_[index].clear();
    } else {
      Write(record, span.isolate);
    }
    Publish(span.begin_ticks, 0);
    std::atomic_thread_fence(std::memory_order_release);
    handles_[index] = 0;
    free_[free_count_++] = static_cast<uint16_t>(index);
  }

  // Where the arguments of an open span are gathered; null if it is not open.
  std::string* ItemsOf(uint64_t handle);

  // For a thread that ends: its open spans are written as unfinished.
  void EndAll();
  // The next event starts a new block, as it must once the thread's name has changed.
  void CloseBlock();

 private:
  bool IsOpen(uint64_t handle) const {
    if (handle != 0 && handles_[handle % ISOPROF_MAX_OPEN_SPANS] == handle) return true;
    tables_.region.Tally(ISOPROF_TALLY_UNBALANCED_CALL);
    return false;
  }

  void Append(const isoprof_record& record, std::string_view items) {
    auto* to = reinterpret_cast<isoprof_record*>(block_->records + used_);
    *to = record;
    if (!items.empty()) std::memcpy(to + 1, items.data(), items.size());
    used_ += record.size;
    Publish(block_->used, used_);
  }

  void Review();
  bool Prepare(size_t size, uint64_t isolate);
  bool AddEntry();

  VmTables& tables_;
  isoprof_switches& switches_;
  isoprof_slot& slot_;
  isoprof_block* block_ = nullptr;
  uint32_t used_ = ISOPROF_BLOCK_BYTES;
  uint32_t entry_count_ = 0;
  uint32_t free_count_ = 0;
  uint64_t isolate_ = 0;  // that of the block's last event
  uint64_t next_handle_;
  std::vector<std::string> items_;
  std::array<uint16_t, ISOPROF_MAX_OPEN_SPANS> free_{};
  std::array<uint64_t, ISOPROF_MAX_OPEN_SPANS> handles_{};
};

}  // namespace isoprof
