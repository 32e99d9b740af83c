// What a recording held at one moment, and how it is written. The thread that asked for it owns it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "compat/file.h"
#include "export/export.h"
#include "store/memory/record_store.h"

namespace isoprof {

struct Snapshot {
  // One of the two: the rings, or the first `size` bytes of a recording that may still grow.
  std::optional<RecordStore> store;
  const File* recording = nullptr;
  uint64_t size = 0;
  EventBuffer open_spans;
  std::string gap;  // why the newest records are missing, if they are
};

// How many samples and events the rings have dropped, in words; empty if none.
std::string DescribeDropped(const Snapshot& snapshot);

// `isolate` is a handle, or 0 for all.
Status WriteSnapshot(const Snapshot& snapshot, const std::string& path, uint64_t isolate,
                     const ExportOptions& options);

}  // namespace isoprof
