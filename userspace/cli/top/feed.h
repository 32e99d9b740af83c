// Passes the newest copy of the window from the recorder's thread to that of the display, so that a
// slow terminal never holds up sampling.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include "model/record_sink.h"

namespace isoprof {

class Feed {
 public:
  struct News {
    std::shared_ptr<const RecordSource> window;  // null if there is no new one
    bool is_last = false;
  };

  // It takes the place of any that the display has not taken.
  void Put(News news) {
    const std::lock_guard lock(mutex_);
    news_ = std::move(news);
    changed_.notify_one();
  }

  News Take(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, patience, [this] { return news_.window || news_.is_last; });
    return {std::exchange(news_.window, nullptr), news_.is_last};
  }

  // The display has ended before the run.
  void Leave() { was_left_ = true; }
  bool was_left() const { return was_left_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  News news_;
  std::atomic<bool> was_left_ = false;
};

}  // namespace isoprof
