// What a recording held at one moment, and how it is written. The thread that asked for it owns it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "compat/file.h"
#include "export/export.h"
#include "isoprof/isoprof.h"
#include "store/memory/record_store.h"

namespace isoprof {

struct Snapshot {
  // One of the two: the rings, or the first `size` bytes of a recording that may still grow.
  std::optional<RecordStore> store;
  const File* recording = nullptr;
  uint64_t size = 0;
  EventBuffer open_spans;
  std::string gap;  // why the newest records are missing, if they are
  std::string why_empty;
};

// How many samples and events the rings have dropped, in words; empty if none.
std::string DescribeDropped(const Snapshot& snapshot);

Status WriteSnapshot(const Snapshot& snapshot, const std::string& path,
                     const isoprof_write_options& options);

// In the order of time. `isolate` is a handle, or 0 for all.
Status VisitEvents(const Snapshot& snapshot, uint64_t isolate,
                   const std::function<bool(const isoprof_event&)>& visit);

}  // namespace isoprof
