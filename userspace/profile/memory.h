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

// How the resident anonymous memory changed, summed over the processes.
class ResidentChange {
 public:
  // It takes any event, in any order.
  void Add(uint32_t pid, const Event& event);

  bool is_known() const { return !processes_.empty(); }
  int64_t at_peak() const;
  int64_t at_end() const;

  std::string Describe() const;
  // Empty if it agrees with these first touches.
  std::string Disagreement(int64_t touched, int64_t period) const;

 private:
  struct Level {
    int64_t time_ns = 0;
    int64_t bytes = 0;
  };
  struct Process {
    Level first, last;
    int64_t peak = 0;
  };

  std::map<uint32_t, Process> processes_;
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
