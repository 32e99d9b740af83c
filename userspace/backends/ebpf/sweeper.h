// Runs wall mode's sweep, bpf/sweep.bpf.h, a few megabytes of stacks at a time. A step ends when
// the sweep's ring is half full, so no number of threads can overflow it.
#pragma once

#include <cstdint>

#include "backends/ebpf/programs.h"
#include "compat/posix/owners.h"

namespace isoprof {

class Sweeper {
 public:
  // `programs` can sweep, and outlives this.
  explicit Sweeper(Programs& programs) : programs_(programs) {}

  // Starts to count the waits of the targets' threads that are asleep already. It copies nothing.
  void FindSleepers();
  // Starts again from the first thread, and leaves out none for having waited only briefly.
  void BeginCatchingUp();
  // Goes on with the sweep that is under way, or begins one if it is time. The captures are left in
  // the sweep's ring, with the waits up to the kernel's `until_ns`. That ring must be empty.
  void Step(uint64_t until_ns);

  bool is_under_way() const { return iterator_.valid(); }
  bool is_catching_up() const { return is_under_way() && least_wait_ns_ == 0; }
  // The errno of a sweep that could not begin or go on since the last call, or 0.
  int TakeFailure() { return std::exchange(failure_, 0); }

 private:
  UniqueFd Begin();
  // Returns whether threads remain.
  bool Advance(const UniqueFd& iterator, uint64_t until_ns);

  Programs& programs_;
  UniqueFd iterator_;
  int64_t least_wait_ns_ = 0;
  int64_t next_ns_ = 0;
  int failure_ = 0;
};

}  // namespace isoprof
