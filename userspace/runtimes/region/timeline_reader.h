// Reads the events that a VM's threads write, with a cursor of its own, and keeps the streams that
// its recorder wants switched on.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtimes/region/lease.h"
#include "runtimes/region/region_view.h"

namespace isoprof {

// In the VM's own terms.
struct RawEvent {
  struct Item {
    uint32_t key;
    uint16_t type;
    std::string_view value;  // 8 bytes for a number
  };

  isoprof_record record;
  std::span<const Item> items;
};

class RawEventSink {
 public:
  virtual ~RawEventSink() = default;
  // Each of these two holds for the events that follow it. `isolate` is as in a slot.
  virtual void OnThread(uint32_t tid, std::string_view name) = 0;
  virtual void OnIsolate(uint64_t isolate, std::string_view name) = 0;
  virtual void OnEvent(const RawEvent& event) = 0;
};

struct OpenSpan {
  uint32_t tid;
  std::string thread_name;
  isoprof_open_span span;
};

class TimelineReader {
 public:
  enum class Start { kHandedOver, kFromOutside, kInProcess };

  TimelineReader(const RegionView& region, std::string streams, Start start);
  ~TimelineReader();

  // Sends what is new in at most `max_blocks` new blocks. Returns whether that was all.
  bool Read(RawEventSink& sink, uint64_t max_blocks);
  // A span that ends after this call may also come from the next Read().
  std::vector<OpenSpan> OpenSpans();

  uint64_t blocks_lost() const { return blocks_lost_; }
  // What the lost blocks held, in any stream that was on, as of the last Read() that was all. A
  // library that does not count its events gives one for each block.
  uint64_t events_lost() const { return counts_events_ ? events_lost_ : blocks_lost_; }
  // Whether streams were off for a while, because this recorder stalled or found no room.
  bool has_lapsed() const { return has_lapsed_; }

 private:
  struct Cursor {
    uint32_t index = 0;
    uint64_t number = 0;
    uint32_t offset = 0;
    uint32_t events = 0;  // before `offset`
    uint64_t isolate = 0;
    std::string isolate_name;
  };

  bool Claim(uint64_t owner);
  void RequestReview();
  bool Wants(uint8_t stream);
  bool Advance(Cursor& cursor, RawEventSink* sink);
  void Parse(std::string_view records, Cursor& cursor, RawEventSink* sink);

  const RegionView& region_;
  const std::string streams_;
  Lease<isoprof_reader> lease_;
  std::array<std::optional<bool>, ISOPROF_MAX_STREAMS> listed_;
  std::vector<Cursor> open_;
  uint64_t last_number_ = 0;
  uint64_t blocks_lost_ = 0;
  // Each Read() starts by loading the library's count of the events in closed blocks. Those that
  // are neither older than this reader nor read by the end of that call are lost.
  uint64_t events_before_ = 0;
  uint64_t events_closed_ = 0;
  uint64_t events_read_ = 0;
  uint64_t events_read_early_ = 0;  // in blocks that closed after the count was loaded
  uint64_t events_lost_ = 0;
  bool counts_events_ = false;
  bool has_lapsed_ = false;
  std::string copy_;
  std::vector<RawEvent::Item> items_;
};

}  // namespace isoprof
