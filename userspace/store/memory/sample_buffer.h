// The newest samples: a ring that all isolates share, and one for each isolate that has asked for
// its own. A sample refers to its stack by id, so it takes 40 bytes however deep that is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "model/records.h"

namespace isoprof {

class SampleBuffer {
 public:
  explicit SampleBuffer(size_t capacity) : shared_{capacity} {}

  // `isolate` is the VM's handle. With capacity 0 its samples go back to the shared ring, as
  // its newest, so that a quiet isolate's are not lost the moment that it is destroyed.
  void SetPrivate(uint64_t isolate, size_t capacity);
  void Add(const Sample& sample, uint64_t isolate);

  // The oldest first.
  std::vector<Sample> All() const;
  size_t size() const;
  uint64_t evicted() const { return evicted_; }

 private:
  // A Sample without its pace, its cgroup and its title, with which it would take a fifth more
  // room.
  struct Kept {
    int64_t time_ns, weight;
    uint32_t stack, thread, isolate, vm_tag, user_tag;
    uint16_t cpu;
    uint8_t sleeps;
    uint8_t role : 4, state : 4;
  };
  struct Ring {
    size_t capacity = 0;
    std::deque<Kept> samples;
  };

  void Trim(Ring& ring);

  Ring shared_;
  std::map<uint64_t, Ring> private_;
  uint64_t evicted_ = 0;
};

}  // namespace isoprof
