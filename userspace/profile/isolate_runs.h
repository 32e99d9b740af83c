// Answers whom a thread worked for at a given time.
#pragma once

#include <cstdint>
#include <vector>

#include "model/records.h"

namespace isoprof {

class IsolateRuns {
 public:
  IsolateRuns() = default;
  // The runs may come in any order. Where they overlap, the one that began last counts.
  explicit IsolateRuns(std::vector<IsolateRun> runs);

  const IsolateRun* Find(ThreadId thread, int64_t time_ns) const {
    return pieces_.empty() ? nullptr : Search(thread, time_ns);
  }

 private:
  const IsolateRun* Search(ThreadId thread, int64_t time_ns) const;

  std::vector<IsolateRun> pieces_;  // disjoint, by thread and time
};

}  // namespace isoprof
