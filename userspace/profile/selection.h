// A Filter with its names looked up, so that testing a record is a few loads.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "base/result.h"
#include "profile/catalog.h"
#include "profile/profile.h"

namespace isoprof {

struct IdSet {
  std::vector<bool> chosen;  // by id; empty if every id passes

  bool Has(uint32_t id) const { return chosen.empty() || chosen[id]; }
};

struct Selection {
  IdSet isolates;
  IdSet threads;
  IdSet threads_when_blocked;
  IdSet vm_tags;
  IdSet user_tags;
  // The end is excluded, so that adjoining ranges share nothing.
  int64_t from_ns = std::numeric_limits<int64_t>::min();
  int64_t to_ns = std::numeric_limits<int64_t>::max();

  bool HasTime(int64_t time_ns) const { return from_ns <= time_ns && time_ns < to_ns; }
};

// A name matches as it is written or, failing that, regardless of case and outer spaces. Fails for
// a name that matches nothing.
Result<Selection> Select(const Filter& filter, const Catalog& catalog);

// Fails if the filter's parts, each good alone, together let nothing through.
Status CheckAnythingSelected(const Filter& filter, const Catalog& catalog,
                             const ProfileTotals& totals);

}  // namespace isoprof
