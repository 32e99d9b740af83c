// What a recording of bytes says of memory, beside its samples. Bytes that were touched or
// allocated may long have been given back.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

// How the resident anonymous memory changed, summed over the processes that lived at each moment.
class ResidentChange {
 public:
  // It takes any event, in the order of the recording. A size of 0 ends a process, or its program.
  void Add(uint32_t pid, const Event& event);

  bool is_known() const { return most_live_ != 0; }
  int64_t at_peak() const { return peak_; }
  int64_t at_end() const { return last_seen_; }

  std::string Describe() const;
  // Empty if it agrees with these first touches.
  std::string Disagreement(int64_t touched, int64_t period) const;

 private:
  struct Process {
    int64_t first_bytes = 0;
    int64_t change = 0;
    int64_t time_ns = 0;
  };

  std::map<uint32_t, Process> live_;
  int64_t most_live_ = 0;
  int64_t sum_ = 0;
  int64_t peak_ = 0;
  int64_t last_seen_ = 0;
};

struct LiveBytes {
  int64_t at_end = 0;
  int64_t at_peak = 0;
  int64_t peak_ns = 0;  // just after the allocation that made it
};

struct MemoryFacts {
  ResidentChange resident;        // for page faults, unless the filter takes part of a process
  std::optional<LiveBytes> live;  // for allocations
  std::string disagreement;
};

Result<MemoryFacts> SummarizeMemory(const Profile& profile);

}  // namespace isoprof
