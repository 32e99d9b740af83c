// A region with all its tables, and the one lock under which they change.
#pragma once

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
