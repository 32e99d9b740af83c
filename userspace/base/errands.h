// Runs work that may block for good, such as opening a target's file, away from the thread that
// asked for it. One owner thread makes every call.
//
// An errand belongs to a lane, and those of one lane run in turn. One thread serves all the lanes,
// and a spare one steps in whenever an errand takes long. So an errand that is stuck holds up only
// its own lane. Its thread is left behind at the end, which is why an errand must own all that it
// uses.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace isoprof {

struct ErrandPool;
struct Lane;

class Errand {
 public:
  virtual ~Errand() = default;

  bool has_started() const { return state_ != State::kQueued; }
  bool is_over() const { return state_ == State::kOver; }
  // For how long nothing has moved that it is waiting for; 0 once it is over.
  int64_t StuckFor() const;

 private:
  friend class Errands;
  friend struct ErrandPool;
  enum class State : uint8_t { kQueued, kRunning, kOver };

  virtual void Run() = 0;
  // Frees what the work owns.
  virtual void Release() = 0;

  std::atomic<State> state_ = State::kQueued;
  std::shared_ptr<Lane> lane_;
  int64_t posted_ns_ = 0;
};

template <typename T>
class Pending final : public Errand {
 public:
  explicit Pending(std::function<T()> work) : work_(std::move(work)) {}

  // Null until it is over, and also then if there was no memory or no thread for it.
  T* result() { return is_over() && result_ ? &*result_ : nullptr; }

 private:
  void Run() override { result_.emplace(work_()); }
  void Release() override { work_ = nullptr; }

  std::function<T()> work_;
  std::optional<T> result_;
};

class Errands {
 public:
  struct Options {
    void (*on_new_thread)();
    int64_t help_after_ns;  // how long an errand runs before a spare thread steps in
    size_t max_threads;
  };

  explicit Errands(const Options& options);
  Errands(const Errands&) = delete;
  // Drops the errands that have not started, and waits a moment for the others.
  ~Errands();

  std::shared_ptr<Lane> NewLane();

  template <typename Work, typename T = std::invoke_result_t<Work>>
  std::shared_ptr<Pending<T>> Post(const std::shared_ptr<Lane>& lane, Work work) {
    auto errand = std::make_shared<Pending<T>>(std::move(work));
    Enqueue(lane, errand);
    return errand;
  }

  // From now on, errands run on new threads, which have the rights that the caller has now.
  void RenewThreads();
  // Returns whether every errand is over, apart from those of lanes that have been stuck for
  // `patience_ns`.
  bool WaitUntilIdle(int64_t timeout_ns, int64_t patience_ns = INT64_MAX);
  // How many have failed for lack of memory or threads since the last call.
  uint64_t TakeFailures();

 private:
  void Enqueue(const std::shared_ptr<Lane>& lane, std::shared_ptr<Errand> errand);

  const std::shared_ptr<ErrandPool> pool_;
};

}  // namespace isoprof
