#include "store/memory/sample_buffer.h"

#include <algorithm>

namespace isoprof {

void SampleBuffer::SetPrivate(uint64_t isolate, size_t capacity) {
  Ring& ring = private_[isolate];
  ring.capacity = capacity;
  if (capacity != 0) return Trim(ring);
  shared_.samples.insert(shared_.samples.end(), ring.samples.begin(), ring.samples.end());
  Trim(shared_);
  private_.erase(isolate);
}

void SampleBuffer::Add(const Sample& sample, uint64_t isolate) {
  const auto own = private_.find(isolate);
  Ring& ring = own == private_.end() ? shared_ : own->second;
  ring.samples.push_back({sample.time_ns, sample.weight, sample.stack, sample.thread,
                          sample.isolate, sample.vm_tag, sample.user_tag, sample.cpu, sample.sleeps,
                          static_cast<uint8_t>(sample.role), static_cast<uint8_t>(sample.state)});
  Trim(ring);
}

void SampleBuffer::Trim(Ring& ring) {
  for (; ring.samples.size() > ring.capacity; ++evicted_) ring.samples.pop_front();
}

size_t SampleBuffer::size() const {
  size_t count = shared_.samples.size();
  for (const auto& [isolate, ring] : private_) count += ring.samples.size();
  return count;
}

std::vector<Sample> SampleBuffer::All() const {
  std::vector<Sample> all;
  all.reserve(size());
  const auto add = [&](const Ring& ring) {
    for (const Kept& kept : ring.samples) {
      all.push_back({kept.time_ns, kept.weight, kept.stack, kept.thread, kept.isolate, kept.vm_tag,
                     kept.user_tag, kept.cpu, static_cast<Role>(kept.role),
                     static_cast<ThreadState>(kept.state), 0, kept.sleeps});
    }
  };
  add(shared_);
  for (const auto& [isolate, ring] : private_) add(ring);
  const auto earlier = [](const Sample& a, const Sample& b) { return a.time_ns < b.time_ns; };
  if (!std::is_sorted(all.begin(), all.end(), earlier))
    std::stable_sort(all.begin(), all.end(), earlier);
  return all;
}

}  // namespace isoprof
