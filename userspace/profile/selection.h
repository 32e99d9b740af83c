// A Filter with its names looked up, so that testing a record is a few loads.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "profile/catalog.h"
#include "profile/profile.h"
#include "profile/span_cover.h"
#include "profile/span_list.h"

namespace isoprof {

struct IdSet {
  std::vector<bool> chosen;  // by id; empty if every id passes

  bool Has(uint32_t id) const { return chosen.empty() || chosen[id]; }
};

struct Selection {
  IdSet isolates;
  IdSet threads;
  IdSet threads_when_blocked;
  IdSet idle_isolates;  // those whose time without a mutator passes
  IdSet vm_tags;
  IdSet user_tags;
  IdSet cgroups;
  IdSet titles;
  IdSet states;
  IdSet stacks;
  bool is_of_live = false;
  std::vector<bool> hidden;   // by function; empty if none is
  std::vector<bool> focused;  // the same
  std::optional<SpanCover> spans;
  // The id and the time of each begin and end of the async work that lies inside those.
  std::set<std::pair<uint64_t, int64_t>> async_edges;
  std::vector<std::string> span_names;
  std::vector<std::string> notes;
  // The end is excluded, so that adjoining ranges share nothing.
  int64_t from_ns = std::numeric_limits<int64_t>::min();
  int64_t to_ns = std::numeric_limits<int64_t>::max();

  bool HasTime(int64_t time_ns) const { return from_ns <= time_ns && time_ns < to_ns; }
  // Whether no record is cut, and so none moves in time.
  bool KeepsTimes() const { return !spans && from_ns == INT64_MIN && to_ns == INT64_MAX; }
  bool KeepsEvents() const {
    return KeepsTimes() && threads.chosen.empty() && isolates.chosen.empty();
  }
  template <typename Record>
  bool HasOwnerOf(const Record& record) const {
    return threads.Has(record.thread) && isolates.Has(record.isolate);
  }
  // Cuts a span to the time range. Returns whether any of the event lies in that.
  bool Clip(Event& event) const;
};

// `spans` are all those of the recording, and are needed only if the filter names any. Fails for a
// name that matches nothing.
Result<Selection> Select(const Filter& filter, const Catalog& catalog, const SpanList& spans);

// Fails if the filter's parts, each good alone, together let nothing through.
Status CheckAnythingSelected(const Filter& filter, const Catalog& catalog,
                             const ProfileTotals& totals);

}  // namespace isoprof
