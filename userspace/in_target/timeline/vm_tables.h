// A region with all its tables, and the one lock under which they change.
#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "in_target/region/code_table.h"
#include "in_target/region/isolate_table.h"
#include "in_target/region/name_table.h"
#include "in_target/region/own_region.h"
#include "in_target/region/slot_table.h"
#include "in_target/timeline/block_pool.h"
#include "in_target/timeline/streams.h"

namespace isoprof {

struct VmTables {
  explicit VmTables(OwnRegion own) : region(std::move(own)) {}

  // `parent` is this process's copy of the tables that it had before it forked.
  void InheritFrom(const VmTables& parent) {
    names.InheritFrom(parent.names);
    streams.InheritFrom(parent.streams);
    isolates.InheritFrom(parent.isolates);
    code.InheritFrom(parent.code);
    Publish(region->header.frame_layout, frame_layout = parent.frame_layout);
    for (size_t at = 0; at < ISOPROF_MAX_ANCHOR_SITES; ++at)
      Publish(region->header.anchor_sites[at], Acquire(parent.region->header.anchor_sites[at]));
  }

  const OwnRegion region;
  std::mutex mutex;
  NameTable names{region};
  IsolateTable isolates{region};
  CodeTable code{region};
  SlotTable slots{region};
  Streams streams{region, names};
  BlockPool blocks{region};
  uint32_t frame_layout = 0;                            // as in the region
  std::atomic<bool> has_had_registered_thread = false;  // that is no longer so
};

}  // namespace isoprof
