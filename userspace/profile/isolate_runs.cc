#include "profile/isolate_runs.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace isoprof {

IsolateRuns::IsolateRuns(std::vector<IsolateRun> runs) {
  std::stable_sort(runs.begin(), runs.end(), [](const IsolateRun& a, const IsolateRun& b) {
    return std::tie(a.thread, a.begin_ns, b.end_ns) < std::tie(b.thread, b.begin_ns, a.end_ns);
  });
  constexpr int64_t kForever = std::numeric_limits<int64_t>::max();
  std::vector<const IsolateRun*> open;
  int64_t now = 0;
  const auto advance_to = [&](int64_t until) {
    while (!open.empty() && now < until) {
      IsolateRun piece = *open.back();
      if (piece.end_ns <= now) {
        open.pop_back();
        continue;
      }
      piece.begin_ns = now;
      now = piece.end_ns = std::min(piece.end_ns, until);
      pieces_.push_back(piece);
    }
  };
  for (const IsolateRun& run : runs) {
    if (!open.empty() && open.back()->thread != run.thread) {
      advance_to(kForever);
      open.clear();
    }
    advance_to(run.begin_ns);
    now = run.begin_ns;
    open.push_back(&run);
  }
  advance_to(kForever);
}

const IsolateRun* IsolateRuns::Search(ThreadId thread, int64_t time_ns) const {
  const auto after = std::partition_point(pieces_.begin(), pieces_.end(), [&](const auto& piece) {
    return std::tie(piece.thread, piece.begin_ns) <= std::tie(thread, time_ns);
  });
  if (after == pieces_.begin()) return nullptr;
  const IsolateRun& piece = *(after - 1);
  return piece.thread == thread && time_ns < piece.end_ns ? &piece : nullptr;
}

}  // namespace isoprof
