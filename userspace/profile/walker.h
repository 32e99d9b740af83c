// Turns a source's samples and events into a profile's: renumbered, with late facts applied, their
// numbers bounded, and filtered.
#pragma once

#include <functional>

#include "base/result.h"
#include "model/record_sink.h"
#include "profile/catalog.h"
#include "profile/profile.h"
#include "profile/selection.h"

namespace isoprof {

// A ProfileVisitor, and what only the profile itself needs to see.
struct FullVisitor {
  ProfileVisitor records;
  std::function<void(const Sample&, const StackFacts&)> stack;
  std::function<void(const IdleTime&)> idle;
  std::function<void(const Release&)> release;
  // No record that is yet to come is earlier than this time.
  std::function<void(int64_t)> horizon;
  std::function<void(double)> progress;
  bool carries_counters = true;  // into the range, from before it
};

Status WalkSource(const RecordSource& source, const Catalog& catalog, const Selection& selection,
                  const FullVisitor& visitor);

}  // namespace isoprof
