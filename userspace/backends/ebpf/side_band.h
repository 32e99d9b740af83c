// perf's side-band records from all CPUs, put in order of time: mappings, forks, execs and names.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <utility>

#include "model/backend.h"

namespace isoprof {

class SideBand {
 public:
  // `clock_offset_ns` is what the kernel's clock is ahead of the recorder's.
  explicit SideBand(int64_t clock_offset_ns) : clock_offset_ns_(clock_offset_ns) {}

  // Takes a whole record, from its header to its trailing time, and returns that time.
  uint64_t Add(std::string record);
  // Records may be missing from just after the kernel's `time_ns` until the recorder's `until_ns`.
  void AddGap(uint64_t time_ns, int64_t until_ns);
  // Sends the changes up to the kernel's `time_ns`. Those of other processes are dropped unparsed.
  void Send(uint64_t time_ns, CaptureSink& sink);
  // Whether the kernel has throttled a timer since the last call.
  bool TakeThrottled() { return std::exchange(throttled_, false); }

 private:
  struct Record {
    uint64_t time_ns;
    std::string bytes;  // empty for a gap
    int64_t gap_until_ns = 0;
  };

  void Push(Record record);

  const int64_t clock_offset_ns_;
  std::deque<Record> records_;
  bool sorted_ = true;
  bool throttled_ = false;
};

}  // namespace isoprof
