// Puts the events of a Chrome trace into the recording.
#pragma once

#include <cstdint>
#include <functional>

#include "compat/file.h"
#include "recorder/thread_book.h"
#include "runtimes/traces/trace_reader.h"

namespace isoprof {

struct MergeOptions {
  // What lies outside is left out.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // For a process's own trace: its pid as the recorder sees it, and its clock's lead.
  uint32_t pid = 0;
  int64_t clock_offset_ns = 0;
  // Sees every event, on the recorder's clock, and says whether it is wanted.
  std::function<bool(const TraceEvent&)> wants;
};

// Whatever is wrong with the file becomes a note.
void MergeTrace(const File& file, const MergeOptions& options, Tables& tables, ThreadBook& threads);

}  // namespace isoprof
