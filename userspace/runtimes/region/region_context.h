// What the readers of all the regions of one recording share.
#pragma once

#include <set>
#include <string>
#include <utility>

#include "model/tables.h"
#include "runtimes/region/region_view.h"
#include "runtimes/region/tick_clock.h"

namespace isoprof {

class RegionContext {
 public:
  TickClock clock;
  std::string streams;  // see in_target/region/stream_list.h

  // For a region whose VM has ended.
  void LearnStreams(const RegionView& region);
  // Tells of each stream in the list that no VM had.
  void NoteUnknownStreams(Tables& tables) const;

  void RequestSnapshot(const std::string& reason);
  std::set<std::string> TakeSnapshotRequests() { return std::exchange(snapshot_requests_, {}); }

 private:
  std::set<std::string> streams_seen_;  // in lower case
  std::set<std::string> snapshot_requests_;
};

}  // namespace isoprof
