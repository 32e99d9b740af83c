// A region with all its tables, and the one lock under which they change.
#pragma once

#include <mutex>
#include <utility>

#include "region/code_table.h"
#include "region/isolate_table.h"
#include "region/name_table.h"
#include "region/own_region.h"
#include "region/slot_table.h"
#include "timeline/block_pool.h"
#include "timeline/streams.h"

namespace isoprof {

struct VmTables {
  explicit VmTables(OwnRegion own) : region(std::move(own)) {}

  // `parent` is this process's copy of the tables that it had before it forked.
  void InheritFrom(const VmTables& parent) {
    names.InheritFrom(parent.names);
    streams.InheritFrom(parent.streams);
    isolates.InheritFrom(parent.isolates);
    code.InheritFrom(parent.code);
  }

  const OwnRegion region;
  std::mutex mutex;
  NameTable names{region};
  IsolateTable isolates{region};
  CodeTable code{region};
  SlotTable slots{region};
  Streams streams{region, names};
  BlockPool blocks{region};
};

}  // namespace isoprof
