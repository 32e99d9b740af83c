// For work that a loop does now and then.
#pragma once

#include <cstdint>

#include "compat/clock.h"

namespace isoprof {

class Pace {
 public:
  explicit Pace(int64_t interval_ns, int64_t delay_ns = 0)
      : interval_ns_(interval_ns), due_ns_(MonotonicNow() + delay_ns) {}

  // True once an interval at most.
  bool IsDue() {
    const int64_t now_ns = MonotonicNow();
    if (now_ns < due_ns_) return false;
    due_ns_ = now_ns + interval_ns_;
    return true;
  }

 private:
  const int64_t interval_ns_;
  int64_t due_ns_;
};

}  // namespace isoprof
