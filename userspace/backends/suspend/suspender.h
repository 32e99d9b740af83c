// The interrupter on Windows: a thread of the recorder that wakes each period and visits the
// threads of all targets. The recorder's thread makes the calls, which take effect before the next
// tick.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <thread>
#include <vector>

#include "backends/suspend/alarm.h"
#include "backends/suspend/process_sampler.h"

namespace isoprof {

class Suspender {
 public:
  Suspender(const BackendOptions& options, Inbox& inbox) : workshop_{options, inbox} {}
  ~Suspender() { Stop(); }

  Status Start();
  // Afterwards no thread is suspended, and nothing more comes to the inbox.
  void Stop();

  void SetPeriod(int64_t period_ns);
  void Add(uint32_t pid, UniqueHandle process, bool is_new, std::shared_ptr<isoprof_region> region);
  void SetRegion(uint32_t pid, std::shared_ptr<isoprof_region> region);
  void SetRecipe(uint32_t pid, const isoprof_recipe& recipe);

 private:
  void Post(std::function<void()> change);
  void Serve();
  // Returns whether any thread may be sampled.
  bool Tick(int64_t period_ns);

  Alarm alarm_;
  std::thread thread_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::vector<std::function<void()>> changes_;

  // These belong to its own thread.
  Workshop workshop_;
  std::map<uint32_t, ProcessSampler> samplers_;
  int64_t period_ns_ = 0;
};

}  // namespace isoprof
