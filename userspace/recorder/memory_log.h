// What the recorder follows of one target's memory, in a recording of bytes: its resident size
// beside page faults, and which sampled allocations are still live.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "recorder/context.h"
#include "recorder/threads.h"

namespace isoprof {

class MemoryLog {
 public:
  // The arguments must outlive it.
  MemoryLog(RecorderContext& context, uint32_t pid, Threads& threads)
      : context_(context), pid_(pid), threads_(threads) {}

  // It may move an allocation by nanoseconds, so that its time tells it from the others.
  void OnSample(const Capture& capture, Sample& sample);
  void OnFree(uint64_t block, int64_t time_ns);

  // Memory is given back without a fault, so a process that has had one is also looked at.
  bool follows_resident_size() const { return sent_bytes_ != 0; }
  void LookAtResidentSize(bool even_if_not_due);
  // For an exit or an exec.
  void OnEnd(int64_t time_ns);

 private:
  void SendResidentSize(int64_t time_ns, uint64_t bytes);

  RecorderContext& context_;
  const uint32_t pid_;
  Threads& threads_;
  uint64_t sent_bytes_ = 0;
  int64_t sent_ns_ = 0;
  int64_t next_look_ns_ = 0;
  std::unordered_map<uint64_t, int64_t> live_;  // the times of the samples, by block
  int64_t last_allocation_ns_ = 0;
};

}  // namespace isoprof
