// Decides where the samples of one track start, in a form that has no weights: a sample is drawn
// until the next one. Three wishes, the strongest first:
//
// 1. A sample starts between the two span edges that it was taken between.
// 2. It is as long as its weight. One that must be cut is made up for, when a later sample with the
//    same stack has free time after it.
// 3. It ends before the next edge, where DevTools would cut it, and starts near its own time.
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <unordered_map>
#include <vector>

#include "export/chrome/chrome_output.h"

namespace isoprof {

// Times count from the start of the trace. Add spans and samples in time order.
class ChromeLayout {
 public:
  static constexpr uint32_t kIdle = 0;
  struct Placed {
    uint32_t node = kIdle;
    int64_t start_ns = 0;
  };

  void AddSpan(int64_t begin_ns, int64_t end_ns);
  // A sample that was taken at `time_ns`, and would best start at `begin_ns`. Appends to `placed`
  // the older samples whose places are now final, and an idle one for each gap.
  void AddSample(uint32_t node, int64_t time_ns, int64_t begin_ns, int64_t weight_ns,
                 std::vector<Placed>& placed);
  // Appends the rest, and an idle sample where they end.
  void Finish(std::vector<Placed>& placed);

  // Weight that there has been no room to draw.
  int64_t undrawn_ns() const;

 private:
  struct Waiting {
    uint32_t node = kIdle;
    int64_t start_ns = 0;
    int64_t weight_ns = 0;
    int64_t earliest_ns = 0;
    int64_t next_edge_ns = 0;
  };

  void PassEdges(int64_t time_ns);
  void Place(size_t count, std::vector<Placed>& placed);
  void EndLast(int64_t next_start_ns);

  int64_t last_edge_ns_ = 0;
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> coming_edges_ns_;
  std::vector<Waiting> waiting_;
  Placed last_{kIdle, kChromeStartNs};
  int64_t end_ns_ = kChromeStartNs;                // of last_
  std::unordered_map<uint32_t, int64_t> owed_ns_;  // by node
};

}  // namespace isoprof
