#include "recorder/memory_log.h"

#include <algorithm>

namespace isoprof {

void MemoryLog::OnSample(const Capture& capture, Sample& sample) {
  constexpr size_t kMostLive = 4'000'000;
  if (const uint64_t bytes = capture.resident_bytes; bytes != 0) {
    if (sent_bytes_ == 0)
      SendResidentSize(sample.time_ns, bytes - std::min(bytes - 1, capture.header.weight));
    SendResidentSize(sample.time_ns + 1, bytes);
  }
  if (capture.block == 0) return;
  sample.time_ns = last_allocation_ns_ = std::max(sample.time_ns, last_allocation_ns_ + 1);
  // A block that is allocated again has been freed, whatever the VM has told.
  OnFree(capture.block, sample.time_ns);
  if (live_.size() == kMostLive) return context_.tables.Tally("allocations.not_followed");
  live_[capture.block] = sample.time_ns;
}

void MemoryLog::OnFree(uint64_t block, int64_t time_ns) {
  if (const auto sampled = live_.extract(block))
    context_.tables.sink().OnRelease({time_ns, sampled.mapped(), pid_});
}

void MemoryLog::LookAtResidentSize(bool even_if_not_due) {
  constexpr int64_t kInterval = 100 * kMillisecond;
  if (!follows_resident_size() || (context_.now_ns < next_look_ns_ && !even_if_not_due)) return;
  next_look_ns_ = context_.now_ns + kInterval;
  if (const uint64_t bytes = context_.system->ResidentAnonymousBytes(pid_))
    SendResidentSize(context_.now_ns, bytes);
}

void MemoryLog::OnEnd(int64_t time_ns) {
  if (follows_resident_size()) SendResidentSize(std::max(time_ns, sent_ns_ + 1), 0);
}

void MemoryLog::SendResidentSize(int64_t time_ns, uint64_t bytes) {
  constexpr uint64_t kLeastChange = 256 << 10;
  if (sent_bytes_ != 0 && bytes != 0 &&
      std::max(bytes, sent_bytes_) - std::min(bytes, sent_bytes_) < kLeastChange)
    return;
  sent_bytes_ = bytes;
  sent_ns_ = std::max(sent_ns_, time_ns);
  context_.tables.sink().OnEvent({.kind = EventKind::kCounter,
                                  .time_ns = time_ns,
                                  .thread = threads_.IdOf(pid_, {}, context_.now_ns),
                                  .stream = context_.tables.String("memory"),
                                  .text = kResidentCounter,
                                  .value = static_cast<double>(bytes)});
}

}  // namespace isoprof
