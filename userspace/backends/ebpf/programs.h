// The BPF programs of bpf/sampler.bpf.c, loaded, with their maps. Closing its descriptors removes
// them from the kernel, so nothing outlives a recorder that is killed.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/ebpf/capture_ring.h"
#include "base/result.h"
#include "bpf/recipe.h"
#include "bpf/sampler.h"

struct sampler_bpf;

namespace isoprof {

using Skeleton = std::unique_ptr<sampler_bpf, void (*)(sampler_bpf*)>;

class Programs {
 public:
  // `cpus` are those that are online. It does without the sweep on a kernel that refuses it.
  static Result<Programs> Load(isoprof_settings settings, const std::vector<uint32_t>& cpus);

  // The program for the timers, or for the events that take their place.
  int tick_program_fd() const;
  std::vector<CaptureRing>& rings() { return rings_; }
  // What the kernel's clock is ahead of ours, which differs in a time namespace.
  int64_t clock_offset_ns() const { return clock_offset_ns_; }

  void SetPeriod(int64_t period_ns);
  // Waits count no further than the kernel's `time_ns`.
  void SetEnd(uint64_t time_ns);

  // While it is set, the next record wakes the recorder.
  void SetDozing(bool is_dozing);

  bool can_sweep() const;
  CaptureRing& sweep_ring() { return sweep_ring_; }
  // Each read of this descriptor is one step of a sweep.
  UniqueFd OpenSweep() const;
  void SetSweep(const isoprof_sweep& step);

  Status SetTarget(uint32_t pid, const isoprof_target& target);
  // It leaves one that is there as it is.
  Status AddTarget(uint32_t pid);
  Status SetRegion(uint32_t pid, uint64_t address);
  Status SetRecipe(uint32_t pid, const isoprof_recipe& recipe);
  // Nothing if the map cannot be read.
  std::optional<std::vector<uint32_t>> ListTargets() const;
  isoprof_losses Losses() const;
  uint64_t Taken() const;
  std::string KernelFunctionAt(uint64_t address) const;
  std::optional<isoprof_cgroup_path> CgroupPathOf(uint64_t id) const;

  // From Linux 7.0 on, a tracepoint's program can be preempted. Until it goes on, the kernel skips
  // it for the other threads of that CPU.
  struct Skipped {
    uint64_t forks = 0, execs = 0, pages = 0;
  };
  Skipped CountSkipped() const;
  // These do what a skipped program should have done, and return whether that was needed.
  bool MakeUpForFork(uint32_t pid, uint32_t parent_pid);
  bool MakeUpForExec(uint32_t pid);

 private:
  static std::vector<isoprof_cpu> RoomForEachCpu();
  Status LoadSkeleton(const isoprof_settings& settings, uint32_t ring_count,
                      const std::vector<uint32_t>& cpus);
  Status InstallRings(const std::vector<uint32_t>& cpus);
  Status AttachOnResume();
  void AttachOnMove();
  Status Introduce();
  Status WriteTarget(uint32_t pid, const isoprof_target& target, uint64_t flags);
  void DropRecipesOfTheGone();
  uint32_t MostRecipes() const;

  Skeleton skeleton_{nullptr, nullptr};
  std::vector<UniqueFd> links_;  // beside the skeleton's
  std::vector<CaptureRing> rings_;
  CaptureRing sweep_ring_;
  int64_t clock_offset_ns_ = 0;
};

}  // namespace isoprof
