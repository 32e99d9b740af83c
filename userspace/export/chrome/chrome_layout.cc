#include "export/chrome/chrome_layout.h"

#include <algorithm>
#include <span>

#include "base/units.h"

namespace isoprof {
namespace {

// A sample can move this many before it out of its way.
constexpr size_t kReach = 64;
// A gap of up to this is the timer's jitter. Shown as idle, it would cut every frame in two.
constexpr int64_t kMaxJitterNs = 100 * kMicrosecond;
constexpr int64_t kNever = INT64_MAX;

// Samples start on whole microseconds, and not on an edge, since viewers round their times.
int64_t FirstStartAfter(int64_t edge_ns) { return (edge_ns / kMicrosecond + 1) * kMicrosecond; }
int64_t LastStartBefore(int64_t edge_ns) {
  return (edge_ns - kChromeStepNs) / kMicrosecond * kMicrosecond;
}

}  // namespace

void ChromeLayout::AddSpan(int64_t begin_ns, int64_t end_ns) {
  for (auto at = waiting_.rbegin(); at != waiting_.rend() && at->next_edge_ns > begin_ns; ++at) {
    at->next_edge_ns = begin_ns;
  }
  coming_edges_ns_.push(begin_ns);
  coming_edges_ns_.push(end_ns);
  PassEdges(begin_ns);
}

void ChromeLayout::AddSample(uint32_t node, int64_t time_ns, int64_t begin_ns, int64_t weight_ns,
                             std::vector<Placed>& placed) {
  PassEdges(time_ns);
  waiting_.push_back({node, begin_ns, std::max<int64_t>(weight_ns, 0),
                      FirstStartAfter(last_edge_ns_),
                      coming_edges_ns_.empty() ? kNever : coming_edges_ns_.top()});
  if (waiting_.size() == 2 * kReach) Place(kReach, placed);
}

void ChromeLayout::Finish(std::vector<Placed>& placed) {
  Place(waiting_.size(), placed);
  EndLast(kNever);
  placed.push_back({kIdle, end_ns_});
}

int64_t ChromeLayout::undrawn_ns() const {
  int64_t total_ns = 0;
  for (const auto& [node, owed_ns] : owed_ns_) total_ns += owed_ns;
  return total_ns;
}

void ChromeLayout::PassEdges(int64_t time_ns) {
  for (; !coming_edges_ns_.empty() && coming_edges_ns_.top() <= time_ns; coming_edges_ns_.pop()) {
    last_edge_ns_ = coming_edges_ns_.top();
  }
}

// Samples first make room by moving earlier. Those that still overlap then move later.
void ChromeLayout::Place(size_t count, std::vector<Placed>& placed) {
  int64_t next_start_ns = kNever;
  for (auto at = waiting_.rbegin(); at != waiting_.rend(); ++at) {
    const int64_t fitting_ns = std::min(next_start_ns, at->next_edge_ns) - at->weight_ns;
    next_start_ns = at->start_ns = std::max(at->earliest_ns, std::min(at->start_ns, fitting_ns));
  }
  for (const Waiting& sample : std::span(waiting_).first(count)) {
    const int64_t latest_ns = std::max(last_.start_ns, LastStartBefore(sample.next_edge_ns));
    int64_t start_ns = std::min(std::max(sample.start_ns, end_ns_), latest_ns);
    if (last_.node != kIdle) {
      EndLast(start_ns);
      const bool is_jitter = start_ns - end_ns_ <= std::min(kMaxJitterNs, sample.weight_ns / 4);
      if (is_jitter && end_ns_ >= sample.earliest_ns) start_ns = end_ns_;
      if (end_ns_ < start_ns) placed.push_back({kIdle, end_ns_});
    }
    placed.push_back(last_ = {sample.node, start_ns});
    end_ns_ = start_ns + sample.weight_ns;
  }
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<ptrdiff_t>(count));
}

// Cuts the last sample if the next one needs its time, or else gives it what its node is owed.
void ChromeLayout::EndLast(int64_t next_start_ns) {
  if (end_ns_ <= next_start_ns && !owed_ns_.contains(last_.node)) return;
  int64_t& owed_ns = owed_ns_[last_.node];
  const int64_t added_ns = std::min(owed_ns, next_start_ns - end_ns_);
  end_ns_ += added_ns;
  owed_ns -= added_ns;
}

}  // namespace isoprof
