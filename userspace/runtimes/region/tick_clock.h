// Converts the cycle counter to the recorder's clock, along lines between moments at which both
// were read. That follows the system's corrections of its clock, and ignores time namespaces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace isoprof {

class TickClock {
 public:
  // Notes the present moment, unless one was noted just now. Call it before the first ToTime().
  void Calibrate();
  int64_t ToTime(uint64_t ticks) const;

 private:
  struct Moment {
    uint64_t ticks;
    int64_t time_ns;
    double slope;  // towards the next; for the last, that of the line before
  };

  void Add(Moment moment);

  std::vector<Moment> moments_;
  mutable size_t last_used_ = 0;
};

}  // namespace isoprof
