// One CPU's perf event. Its timer runs the BPF program, and its buffer carries the side-band
// records of every process on that CPU. A timer that ticks for one cgroup is a second event, since
// the first must also tell of a process that leaves the group. So is a counter that ticks in the
// place of time.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/ebpf/side_band_buffer.h"
#include "base/result.h"
#include "compat/posix/owners.h"
#include "model/measure.h"

namespace isoprof {

class CpuTimer {
 public:
  // One for each of these CPUs that is still online, not yet ticking. With a period of 0 it
  // never ticks, and takes no program.
  static Result<std::vector<CpuTimer>> OpenAll(const std::vector<uint32_t>& cpus, int64_t period_ns,
                                               int program_fd);

  // Gives such a one ticks, for the threads in that group and under it.
  Status Confine(int cgroup_fd, int64_t period_ns, int program_fd);

  // Gives such a one ticks by an event that is not time.
  Status Count(const Measure& measure, int program_fd);

  int fd() const { return fd_.get(); }

  Status Enable();
  Status SetPeriod(int64_t period_ns);
  void Disable();
  // Whether its clock stands, as it does for good once its CPU goes offline.
  bool HasStopped() const;
  void MoveRecordsTo(SideBand& side_band) { reader_.MoveRecordsTo(side_band); }

 private:
  static Status MapBuffers(std::vector<CpuTimer>& timers);
  Status AttachToSecond(int program_fd);
  int ticking_fd() const { return second_.valid() ? second_.get() : fd(); }

  uint32_t cpu_ = 0;
  UniqueFd fd_;
  UniqueFd second_;
  UniqueMap buffer_;
  SideBandBuffer reader_;
};

// The highest rate at which the kernel will not throttle a timer.
uint32_t KernelRateCap();

}  // namespace isoprof
