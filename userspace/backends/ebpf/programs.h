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
#include "bpf/sampler.h"

struct sampler_bpf;

namespace isoprof {

class Programs {
 public:
  static Result<Programs> Load(const isoprof_settings& settings);

  int tick_program_fd() const;
  std::vector<CaptureRing>& rings() { return rings_; }
  // What the kernel's clock is ahead of ours, which differs in a time namespace.
  int64_t clock_offset_ns() const { return clock_offset_ns_; }

  void SetPeriod(int64_t period_ns);
  // In wall mode, takes captures of the threads that have been off the CPU for so long. False if
  // the kernel cannot.
  bool Sweep(int64_t after_ns);
  Status SetTarget(uint32_t pid, const isoprof_target& target);
  Status SetRegion(uint32_t pid, uint64_t address);
  // Nothing if the map cannot be read.
  std::optional<std::vector<uint32_t>> ListTargets() const;
  isoprof_losses Losses() const;
  uint64_t Taken() const;
  std::string KernelFunctionAt(uint64_t address) const;

 private:
  Status LoadSkeleton(const isoprof_settings& settings, uint32_t ring_count, bool with_sweep);
  Status AttachOnResume();
  Status Introduce();

  std::unique_ptr<sampler_bpf, void (*)(sampler_bpf*)> skeleton_{nullptr, nullptr};
  std::vector<CaptureRing> rings_;
  int64_t clock_offset_ns_ = 0;
};

}  // namespace isoprof
