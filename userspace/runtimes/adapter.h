// The base of the readers that may make a runtime describe itself by flags, and read what it
// writes. They learn that at the end, and then say whom each thread worked for.
#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "runtimes/code_logs/code_log.h"
#include "runtimes/runtime.h"
#include "runtimes/traces/trace_reader.h"

namespace isoprof {

constexpr char kHowToTurnOff[] = " (--no-runtime-flags turns this off)";

inline bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.starts_with(prefix); });
}

struct RuntimeIsolate {
  uint64_t key = 0;  // tells it from the process's others
  std::string name;
};

// Thread ids are those that the process sees.
class Adapter : public VmReader {
 public:
  explicit Adapter(VmHost& host);

  int64_t Checkpoint(int64_t now_ns, int64_t) override { return end_ns_ = now_ns; }
  bool End(int64_t end_ns, const ReaderRound&) override { return end_ns_ = end_ns, true; }
  bool WantsToFinish() const override { return true; }

 protected:
  VmHost& host() const { return host_; }
  // Of the process, or of the piece that has just ended.
  int64_t end_ns() const { return end_ns_; }

  void Note(const std::string& text) { host_.tables().Note(text); }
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
  IsolateId IdOf(const RuntimeIsolate& isolate);

 private:
  VmHost& host_;
  int64_t end_ns_ = 0;
  PerGeneration<std::map<uint64_t, CachedId>> isolate_ids_;
};

}  // namespace isoprof
