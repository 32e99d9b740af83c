#include "backends/suspend/suspender.h"

#include <algorithm>

#include "base/units.h"
#include "compat/this_process.h"

namespace isoprof {

Status Suspender::Start() {
  if (!alarm_.valid())
    return Error{"cannot make the interrupter's timer: out of handles or memory"};
  thread_ = std::thread([this] {
    NameCurrentThread("isoprof-timer");
    // Were it preempted while it has a thread suspended, that thread would wait too.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    try {
      Serve();
    } catch (const std::bad_alloc&) {
      samplers_.clear();
      workshop_.inbox.Put(
          {.kind = News::Kind::kLastingNote, .bytes = "out of memory, so sampling ended"});
    }
  });
  return {};
}

void Suspender::Stop() {
  stopping_ = true;
  alarm_.Wake();
  if (thread_.joinable()) thread_.join();
}

void Suspender::Post(std::function<void()> change) {
  const std::lock_guard lock(mutex_);
  changes_.push_back(std::move(change));
  alarm_.Wake();
}

void Suspender::SetPeriod(int64_t period_ns) {
  Post([this, period_ns] { period_ns_ = period_ns; });
}

void Suspender::Add(uint32_t pid, UniqueHandle process, bool is_new,
                    std::shared_ptr<isoprof_region> region) {
  Post([this, pid, is_new, region = std::move(region),
        handle = std::make_shared<UniqueHandle>(std::move(process))] {
    samplers_.try_emplace(pid, workshop_, pid, std::move(*handle), is_new)
        .first->second.SetRegion(region);
  });
}

void Suspender::SetRegion(uint32_t pid, std::shared_ptr<isoprof_region> region) {
  Post([this, pid, region = std::move(region)] {
    if (const auto sampler = samplers_.find(pid); sampler != samplers_.end())
      sampler->second.SetRegion(region);
  });
}

void Suspender::SetRecipe(uint32_t pid, const isoprof_recipe& recipe) {
  Post([this, pid, recipe] {
    if (const auto sampler = samplers_.find(pid); sampler != samplers_.end())
      sampler->second.SetRecipe(recipe);
  });
}

void Suspender::Serve() {
  // While no thread can be sampled, it only looks for one that can.
  constexpr int64_t kIdlePeriod = 10 * kMillisecond;
  constexpr int64_t kTimeToIdle = 100 * kMillisecond;
  int64_t due_ns = 0;
  int64_t found_ns = 0;
  while (!stopping_) {
    std::unique_lock lock(mutex_);
    const std::vector<std::function<void()>> changes = std::exchange(changes_, {});
    lock.unlock();
    for (const auto& change : changes) change();
    const int64_t now_ns = MonotonicNow();
    if (!changes.empty()) {
      found_ns = now_ns;
      due_ns = std::min(due_ns, now_ns + period_ns_);
    }
    if (now_ns >= due_ns) {
      if (Tick(period_ns_)) found_ns = now_ns;
      const int64_t period_ns =
          now_ns - found_ns < kTimeToIdle ? period_ns_ : std::max(period_ns_, kIdlePeriod);
      // Deadlines are absolute, so that the rate holds. When the ticks take longer than the period,
      // the threads still get half of one to run in.
      due_ns = std::max(due_ns + period_ns, MonotonicNow() + period_ns / 2);
    }
    alarm_.SleepUntil(samplers_.empty() ? std::nullopt : std::optional(due_ns));
  }
}

bool Suspender::Tick(int64_t period_ns) {
  bool found = false;
  for (auto& [pid, sampler] : samplers_) found = sampler.Tick(period_ns) || found;
  std::erase_if(samplers_, [](const auto& sampler) { return sampler.second.has_ended(); });
  return found;
}

}  // namespace isoprof
