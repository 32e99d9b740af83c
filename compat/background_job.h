// Work of unbounded length, which the thread that drains the rings hands to another. One thread
// makes every call.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "base/result.h"

namespace isoprof {

class BackgroundJob {
 public:
  explicit BackgroundJob(std::function<Status()> work) : work_(std::move(work)) {}
  // Waits for work that has started.
  ~BackgroundJob();

  // Fails if no thread can be started. It may then be called again.
  Status Start() noexcept;
  bool has_started() const { return thread_.joinable(); }
  // Whether Finish() would return at once.
  bool is_done() const { return is_done_; }
  // Waits for the work, or does it on this thread if no other could. Call it once.
  Status Finish() noexcept;

 private:
  void Run() noexcept;

  const std::function<Status()> work_;
  Status status_;
  bool has_run_ = false;
  std::atomic<bool> is_done_ = false;
  std::thread thread_;
};

}  // namespace isoprof
