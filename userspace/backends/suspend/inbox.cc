#include "backends/suspend/inbox.h"

#include <algorithm>

#include "bpf/capture.h"
#include "compat/clock.h"

namespace isoprof {

uint32_t Inbox::StackAllowance() const {
  constexpr size_t kShortenedBytes = 8192;
  const std::lock_guard lock(mutex_);
  const size_t room = capacity_ - std::min(capacity_, bytes_ + capacity_ / 8);
  return static_cast<uint32_t>(
      std::clamp<size_t>(room & ~size_t{7}, kShortenedBytes, ISOPROF_MAX_STACK_BYTES));
}

void Inbox::Put(News news) {
  if (news.time_ns == 0) news.time_ns = MonotonicNow();
  const std::lock_guard lock(mutex_);
  if (news.kind == News::Kind::kCapture && bytes_ + news.bytes.size() > capacity_) {
    if (news_.empty() || news_.back().kind != News::Kind::kLoss)
      news_.push_back({.kind = News::Kind::kLoss, .samples = 0, .time_ns = news.time_ns});
    ++news_.back().samples;
    news_.back().weight_ns += news.weight_ns;
    return;
  }
  bytes_ += news.bytes.size();
  news_.push_back(std::move(news));
  if (bytes_ > capacity_ / 8) SetEvent(filling_.get());
}

std::deque<News> Inbox::TakeUntil(int64_t until_ns) {
  std::deque<News> taken;
  Announce().unlock();
  const std::lock_guard lock(mutex_);
  for (; !news_.empty() && news_.front().time_ns <= until_ns; news_.pop_front()) {
    bytes_ -= news_.front().bytes.size();
    taken.push_back(std::move(news_.front()));
  }
  return taken;
}

}  // namespace isoprof
