// The part of Dart's reader that merges the VM's timeline, once the process has ended. Its spans
// also say whom each thread worked for, which places the events, and when each isolate was idle.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "runtimes/traces/flagged_reader.h"

namespace isoprof::dart {

class DartTraceReader : public FlaggedReader {
 protected:
  using FlaggedReader::FlaggedReader;

  // Returns whether the file had any isolate of this process.
  bool MergeTimeline(const std::string& path);

 private:
  struct Life {
    RuntimeIsolate isolate;
    // Until then a thread may hold the isolate to load or compile its program.
    int64_t first_message_ns = INT64_MAX;
    std::vector<std::pair<int64_t, int64_t>> runs;  // when each began and ended
  };

  // Returns whether the event goes into the recording.
  bool OnTraceEvent(const TraceEvent& event);
  void AddMessage(const TraceEvent& event, int64_t end_ns);
  void AddIdleTimes(Life& life);

  std::map<uint64_t, Life> lives_;  // by port
};

}  // namespace isoprof::dart
