// Decides, for one thread in CPU mode, when to suspend it and what its sample weighs.
#pragma once

#include <cstdint>
#include <memory>

namespace isoprof {

class CpuAccount {
 public:
  // For a clock that is exact: a sample weighs the CPU time since the last one.
  static std::unique_ptr<CpuAccount> Exact();
  // For a clock that moves in steps of many periods, too late to say that a thread has woken. A
  // thread that ran lately is looked at each period, and a sample weighs the time since the last
  // look, scaled by the share of such time that the clock has confirmed.
  static std::unique_ptr<CpuAccount> Stepped(int64_t now_ns);
  virtual ~CpuAccount() = default;

  // Each tick starts with this. `used_ns` is how far the clock has moved since the last tick.
  virtual bool IsDue(int64_t used_ns, int64_t now_ns, int64_t period_ns) = 0;
  // After a look at a thread that was due: its sample's weight, which is 0 if it was `blocked`.
  // The thread stood still between the two times.
  virtual int64_t Settle(bool blocked, int64_t stopped_ns, int64_t resumed_ns) = 0;
  // Instead of those, while the thread may not be sampled: its time is owed to nobody.
  virtual void Skip(int64_t now_ns) = 0;
};

}  // namespace isoprof
