// The base of the readers that may make a runtime describe itself by flags, and read what it
// writes. They learn that at the end, and then say whom each thread worked for.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtimes/hosted_reader.h"
#include "runtimes/traces/trace_reader.h"

namespace isoprof {

// Thread ids are those that the process sees.
class FlaggedReader : public HostedReader {
 public:
  using HostedReader::HostedReader;

  int64_t Checkpoint(int64_t now_ns, int64_t) override { return end_ns_ = now_ns; }
  bool End(int64_t end_ns, const ReaderRound&) override { return end_ns_ = end_ns, true; }
  bool WantsToFinish() const override { return true; }

 protected:
  // Of the process, or of the piece that has just ended.
  int64_t end_ns() const { return end_ns_; }

  void AddRun(const RuntimeIsolate& isolate, uint32_t tid, int64_t begin_ns, int64_t end_ns);
  void AddTagRun(std::string_view vm_tag, uint32_t tid, int64_t begin_ns, int64_t end_ns);
  void AddIdleTime(const RuntimeIsolate& isolate, int64_t begin_ns, int64_t end_ns);
  struct OwnTrace {
    uint64_t bytes = 0;
    bool is_whole = false;
  };
  // Puts the events that `wants` into the recording, if the process has left such a Chrome trace.
  // The path is in the folder of the launch, which the process may have lost the right to read.
  OwnTrace MergeOwnTrace(const std::string& path, std::function<bool(const TraceEvent&)> wants);
  void RemoveLater(std::string path);

 private:
  int64_t end_ns_ = 0;
};

}  // namespace isoprof
