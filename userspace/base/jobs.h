// Pieces of computing that run on other cores, and whose results are taken in the order in which
// they were added. One owner thread makes every call. Unlike an errand, a job must not block for
// good, since the end of its owner waits for it.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "base/attempt.h"
#include "base/result.h"
#include "base/throwing.h"

namespace isoprof {

// Inside a profiled program or a recorder, work keeps to the thread that asks for it.
enum class Cores : bool { kOne, kAll };

// `Outcome` is a Status or a Result.
template <typename Outcome>
class Jobs {
 public:
  explicit Jobs(Cores cores) : cores_(cores) {}

  // The first job is run by its taker, so work that has only one starts no thread. So is any job
  // for which no thread can be had.
  template <typename Work>
  void Add(Work work) {
    const std::launch way = std::exchange(has_had_one_, true) && cores_ == Cores::kAll
                                ? std::launch::async | std::launch::deferred
                                : std::launch::deferred;
    // A failed start of a thread would have moved the work away.
    const auto run = [shared = std::make_shared<Work>(std::move(work))]() -> Outcome {
      if (!CanThrow()) return OutOfMemory();
      return Attempt(std::ref(*shared));
    };
    jobs_.push_back(std::async(way, run));
  }

  bool empty() const { return jobs_.empty(); }
  // Whether the cores have enough to do.
  bool is_full() const { return jobs_.size() >= most_; }

  // Waits for the oldest.
  Outcome Take() {
    std::future<Outcome> oldest = std::move(jobs_.front());
    jobs_.pop_front();
    return oldest.get();
  }

 private:
  const Cores cores_;
  const size_t most_ =
      cores_ == Cores::kAll ? std::clamp(std::thread::hardware_concurrency() + 1, 2U, 8U) : 1;
  std::deque<std::future<Outcome>> jobs_;
  bool has_had_one_ = false;
};

}  // namespace isoprof
