// What the host's threads ask of whichever recording runs, and the totals that they read from it.
// Any thread may call these; no call waits for the recorder's thread, except to end a callback.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "in_target/timeline/vm_tables.h"
#include "isoprof/isoprof.h"
#include "model/capture.h"

namespace isoprof {

class Subscriptions {
 public:
  struct Callback {
    void Call(const isoprof_sample& sample);

    void (*function)(const isoprof_sample*, void*);
    void* data;
    int64_t since_ns;
    std::mutex running;
  };

  // A null `function` removes it.
  void SetCallback(uint32_t tid, void (*function)(const isoprof_sample*, void*), void* data);
  bool HasCallback(uint32_t tid);
  void SetBuffer(uint64_t isolate, uint32_t samples);
  void RemoveIsolate(uint64_t isolate);
  void RemoveAll();
  int64_t SampledTime(uint64_t isolate, uint32_t vm_tag, uint32_t user_tag);

  // For a recording that starts.
  void Restart();
  std::map<uint64_t, uint32_t> TakeChangedBuffers();
  // Adds a capture of time to the totals.
  void Count(const Capture& capture, const IsolateTable& isolates);
  // Null if its thread has none.
  std::shared_ptr<Callback> CallbackFor(const Capture& capture);

 private:
  using TimeByTags = std::map<std::pair<uint32_t, uint32_t>, int64_t>;

  std::mutex mutex_;
  std::map<uint32_t, std::shared_ptr<Callback>> callbacks_;
  std::map<uint64_t, uint32_t> buffers_;
  std::map<uint64_t, uint32_t> changed_buffers_;
  std::map<uint64_t, TimeByTags> times_;  // by isolate; 0 has all
};

}  // namespace isoprof
