#include "base/errands.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <thread>

#include "base/attempt.h"
#include "base/throwing.h"
#include "base/units.h"

namespace isoprof {
namespace {

int64_t SteadyNow() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

// The pool's mutex guards all but the atomics. Lists are spliced, so that a thread needs no memory
// to take an errand or to end it.
struct Lane {
  std::list<std::shared_ptr<Errand>> queue;  // the first may be running
  std::atomic<int64_t> running_since_ns = 0;
  std::shared_ptr<const std::atomic<int64_t>> pool_moved_ns;
};

struct ErrandPool : std::enable_shared_from_this<ErrandPool> {
  struct Worker {
    std::thread thread;
    bool is_busy = false;
  };

  explicit ErrandPool(const Errands::Options& given) : options(given) {}

  // Returns false if the system has no thread to give.
  bool AddWorker() noexcept {
    try {
      std::list<Worker> added(1);
      added.front().thread = std::thread([pool = shared_from_this(), &worker = added.front(),
                                          born = generation] { pool->Serve(worker, born); });
      workers.splice(workers.end(), added);
    } catch (const std::exception&) {
      return false;
    }
    ++serving;
    ++idle;
    return true;
  }

  // While an errand runs, one idle thread watches the clock for the lanes that wait.
  void Alert() {
    if (!ready.empty() && (running.empty() || watchers == 0)) wake.notify_one();
  }

  int64_t NewestStart() const { return running.back()->running_since_ns; }

  void Serve(Worker& worker, uint64_t born) {
    options.on_new_thread();
    std::unique_lock lock(mutex);
    while (born == generation) {
      const int64_t early_ns =
          running.empty() ? 0 : NewestStart() + options.help_after_ns - SteadyNow();
      if (ready.empty()) {
        wake.wait(lock);
      } else if (early_ns > 0) {
        ++watchers;
        wake.wait_for(lock, std::chrono::nanoseconds(early_ns));
        --watchers;
      } else {
        if (--idle == 0 && serving < options.max_threads && CanThrow()) AddWorker();
        worker.is_busy = true;
        RunNext(lock);
        worker.is_busy = false;
        if (born == generation) ++idle;
      }
    }
    // If no thread could be had to succeed this one, nothing would run the rest of its lane.
    if (serving == 0) {
      FailReady();
      settled.notify_all();
    }
    Alert();
  }

  void RunNext(std::unique_lock<std::mutex>& lock) {
    const auto entry = ready.begin();
    running.splice(running.end(), ready, entry);
    Lane& lane = **entry;
    std::shared_ptr<Errand> errand = lane.queue.front();
    lane.running_since_ns = *moved_ns = SteadyNow();
    errand->state_ = Errand::State::kRunning;
    Alert();
    lock.unlock();
    if (!CanThrow() || !Attempt([&] { errand->Run(); }).ok()) ++failures;
    errand->Release();
    errand->state_ = Errand::State::kOver;
    lock.lock();
    lane.queue.pop_front();
    lane.running_since_ns = 0;
    *moved_ns = SteadyNow();
    if (lane.queue.empty()) {
      running.erase(entry);
    } else {
      ready.splice(ready.end(), running, entry);
    }
    if (is_closing) FailReady();
    if (ready.empty() || is_closing) settled.notify_all();
    if (errand.use_count() > 1) return;
    // Its result may hold a file, whose closing can block.
    lock.unlock();
    errand = nullptr;
    lock.lock();
  }

  void FailReady() {
    for (; !ready.empty(); ready.pop_front()) {
      for (const std::shared_ptr<Errand>& errand : ready.front()->queue) {
        errand->Release();
        errand->state_ = Errand::State::kOver;
        ++failures;
      }
      ready.front()->queue.clear();
    }
  }

  const Errands::Options options;
  const std::shared_ptr<std::atomic<int64_t>> moved_ns = std::make_shared<std::atomic<int64_t>>();
  std::atomic<uint64_t> failures = 0;
  std::mutex mutex;
  std::condition_variable wake;
  std::condition_variable settled;
  std::list<std::shared_ptr<Lane>> ready;
  std::list<std::shared_ptr<Lane>> running;  // the oldest first
  std::list<Worker> workers;
  uint64_t generation = 0;  // threads of an older one end
  size_t serving = 0;       // threads of this generation
  size_t idle = 0;
  size_t watchers = 0;
  bool is_closing = false;
};

int64_t Errand::StuckFor() const {
  if (is_over()) return 0;
  const int64_t since_ns = lane_->running_since_ns;
  return SteadyNow() -
         (since_ns != 0 ? since_ns : std::max(posted_ns_, lane_->pool_moved_ns->load()));
}

Errands::Errands(const Options& options) : pool_(std::make_shared<ErrandPool>(options)) {}

Errands::~Errands() {
  constexpr int64_t kPatience = 2 * kSecond;
  ErrandPool& pool = *pool_;
  std::unique_lock lock(pool.mutex);
  ++pool.generation;
  pool.is_closing = true;
  pool.wake.notify_all();
  if (!pool.running.empty()) {
    pool.settled.wait_for(lock,
                          std::chrono::nanoseconds(pool.NewestStart() + kPatience - SteadyNow()),
                          [&] { return pool.running.empty(); });
  }
  pool.FailReady();
  for (ErrandPool::Worker& worker : pool.workers) {
    if (worker.is_busy) worker.thread.detach();
  }
  lock.unlock();
  for (ErrandPool::Worker& worker : pool.workers) {
    if (worker.thread.joinable()) worker.thread.join();
  }
}

std::shared_ptr<Lane> Errands::NewLane() {
  auto lane = std::make_shared<Lane>();
  lane->pool_moved_ns = pool_->moved_ns;
  return lane;
}

void Errands::Enqueue(const std::shared_ptr<Lane>& lane, std::shared_ptr<Errand> errand) {
  errand->lane_ = lane;
  errand->posted_ns_ = SteadyNow();
  std::list<std::shared_ptr<Lane>> turn{lane};
  ErrandPool& pool = *pool_;
  const std::lock_guard lock(pool.mutex);
  lane->queue.push_back(std::move(errand));
  if (lane->queue.size() == 1) pool.ready.splice(pool.ready.end(), turn);
  if (pool.serving == 0 && !pool.AddWorker()) pool.FailReady();
  pool.Alert();
}

void Errands::RenewThreads() {
  ErrandPool& pool = *pool_;
  const std::lock_guard lock(pool.mutex);
  ++pool.generation;
  pool.serving = pool.idle = 0;
  pool.wake.notify_all();
  if (!pool.AddWorker()) pool.FailReady();
}

bool Errands::WaitUntilIdle(int64_t timeout_ns, int64_t patience_ns) {
  ErrandPool& pool = *pool_;
  std::unique_lock lock(pool.mutex);
  return pool.settled.wait_for(lock, std::chrono::nanoseconds(timeout_ns), [&] {
    if (pool.running.empty()) return pool.ready.empty();
    // Lanes that are ready get no thread once all the threads are stuck.
    return SteadyNow() - pool.NewestStart() >= patience_ns &&
           (pool.ready.empty() || pool.idle == 0);
  });
}

uint64_t Errands::TakeFailures() { return pool_->failures.exchange(0); }

}  // namespace isoprof
