// The part of Dart's reader that merges the VM's timeline, once the process has ended. Its spans
// also say whom each thread worked for, which places the events, and when each isolate was idle.
#pragma once

#include <map>
#include <string>

#include "runtimes/adapter.h"

namespace isoprof::dart {

class TimelineReader : public Adapter {
 protected:
  using Adapter::Adapter;

  // Returns whether the file had any isolate of this process.
  bool MergeTimeline(const std::string& path);

 private:
  struct Life {
    RuntimeIsolate isolate;
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
    int64_t busy_ns = 0;
  };

  // Returns whether the event goes into the recording.
  bool OnTraceEvent(const TraceEvent& event);
  void AddMessage(const TraceEvent& event, int64_t end_ns);

  bool is_cut_ = false;
  std::map<uint64_t, Life> lives_;  // by port
};

}  // namespace isoprof::dart
