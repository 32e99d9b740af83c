#include "api/recording/subscriptions.h"

#include <algorithm>

namespace isoprof {

void Subscriptions::Callback::Call(const isoprof_sample& sample) {
  const std::lock_guard lock(running);
  if (function) function(&sample, data);
}

void Subscriptions::SetCallback(uint32_t tid, void (*function)(const isoprof_sample*, void*),
                                void* data) {
  std::shared_ptr<Callback> old;
  // All that may fail for lack of memory comes before the old one is taken out.
  std::shared_ptr<Callback> made;
  if (function) made.reset(new Callback{function, data, MonotonicNow()});
  {
    const std::lock_guard lock(mutex_);
    if (made) {
      old = std::exchange(callbacks_[tid], std::move(made));
    } else if (auto entry = callbacks_.extract(tid)) {
      old = std::move(entry.mapped());
    }
  }
  if (!old) return;
  const std::lock_guard lock(old->running);
  old->function = nullptr;
}

bool Subscriptions::HasCallback(uint32_t tid) {
  const std::lock_guard lock(mutex_);
  return callbacks_.contains(tid);
}

void Subscriptions::SetBuffer(uint64_t isolate, uint32_t samples) {
  const std::lock_guard lock(mutex_);
  if (samples == 0 && buffers_.erase(isolate) == 0) return;
  if (samples != 0) buffers_[isolate] = samples;
  changed_buffers_[isolate] = samples;
  // While nothing records, nobody takes the changes.
  if (changed_buffers_.size() > 2 * ISOPROF_MAX_ISOLATES) changed_buffers_ = buffers_;
}

void Subscriptions::RemoveIsolate(uint64_t isolate) {
  if (isolate == 0) return;
  SetBuffer(isolate, 0);
  const std::lock_guard lock(mutex_);
  times_.erase(isolate);
}

void Subscriptions::RemoveAll() {
  const std::lock_guard lock(mutex_);
  callbacks_.clear();
  buffers_.clear();
  changed_buffers_.clear();
  times_.clear();
}

int64_t Subscriptions::SampledTime(uint64_t isolate, uint32_t vm_tag, uint32_t user_tag) {
  const auto matches = [](uint32_t wanted, uint32_t tag) {
    return wanted == ISOPROF_ANY_TAG || wanted == tag;
  };
  const std::lock_guard lock(mutex_);
  const auto times = times_.find(isolate);
  if (times == times_.end()) return 0;
  int64_t total_ns = 0;
  for (const auto& [tags, time_ns] : times->second) {
    if (matches(vm_tag, tags.first) && matches(user_tag, tags.second)) total_ns += time_ns;
  }
  return total_ns;
}

void Subscriptions::Restart() {
  const std::lock_guard lock(mutex_);
  times_.clear();
  changed_buffers_ = buffers_;
}

std::map<uint64_t, uint32_t> Subscriptions::TakeChangedBuffers() {
  const std::lock_guard lock(mutex_);
  return std::exchange(changed_buffers_, {});
}

void Subscriptions::Count(const Capture& capture, const IsolateTable& isolates) {
  const isoprof_capture& header = capture.header;
  const auto weight = static_cast<int64_t>(header.weight);
  // Brief names have no end, so they all count as one.
  const std::pair tags(std::min(header.vm_tag, ISOPROF_BRIEF_NAME),
                       std::min(header.user_tag, ISOPROF_BRIEF_NAME));
  const std::lock_guard lock(mutex_);
  times_[0][tags] += weight;
  const isoprof_isolate_entry* isolate = isolates.FindEvenIfDestroyed(header.isolate);
  if (isolate && !(Acquire(isolate->state.activity) & ISOPROF_ISOLATE_DESTROYED)) {
    times_[header.isolate][tags] += weight;
  }
}

std::shared_ptr<Subscriptions::Callback> Subscriptions::CallbackFor(const Capture& capture) {
  const isoprof_capture& header = capture.header;
  const std::lock_guard lock(mutex_);
  const auto callback = callbacks_.find(header.tid);
  const bool wanted = callback != callbacks_.end() &&
                      callback->second->since_ns <= static_cast<int64_t>(header.time_ns);
  return wanted ? callback->second : nullptr;
}

}  // namespace isoprof
