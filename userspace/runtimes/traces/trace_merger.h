// Puts the events of a Chrome trace into the recording.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "compat/file.h"
#include "model/tables.h"
#include "runtimes/traces/trace_reader.h"

namespace isoprof {

struct MergeOptions {
  // What lies outside is left out.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // `name` is the one that the trace gives the thread, or empty.
  std::function<ThreadId(uint32_t pid, uint32_t tid, std::string_view name)> thread_of;
  bool is_users = true;  // else it is a runtime's own, which may well be empty or cut off
  int64_t clock_offset_ns = 0;
  // Sees every event, on the recorder's clock, and says whether it is wanted.
  std::function<bool(const TraceEvent&)> wants;
};

// Fails if the file is no trace, or is damaged. What came before the damage is merged even so.
Result<TraceEnd::How> MergeTrace(const File& file, const MergeOptions& options, Tables& tables);

}  // namespace isoprof
