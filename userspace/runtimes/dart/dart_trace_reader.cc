#include "runtimes/dart/dart_trace_reader.h"

#include <cstdlib>

#include "base/text.h"

namespace isoprof::dart {

bool DartTraceReader::MergeTimeline(const std::string& path) {
  const OwnTrace trace =
      MergeOwnTrace(path, [&](const TraceEvent& event) { return OnTraceEvent(event); });
  if (trace.is_whole) {
    for (auto& [port, life] : lives_) AddIdleTimes(life);
  } else if (!lives_.empty()) {
    // Each thread has lost its own last events, so a gap between messages may have been work.
    Note(
        "Dart: the timeline lacks events, and so gives no idle time, since the VM was killed, "
        "called exit() or runs on");
  }
  return !lives_.empty();
}

bool DartTraceReader::OnTraceEvent(const TraceEvent& event) {
  // The file is that of the last process to write it, and `dart` execs its VM.
  if (event.pid != host().local_pid() || event.time_ns < host().begin_ns() ||
      event.time_ns > end_ns())
    return false;
  if (event.is_metadata || event.kind != EventKind::kSpan) return true;
  // The VM buffers its timeline, so a collection that seems to go on has most likely ended.
  if (event.unfinished) return event.category != "GC";
  const int64_t until_ns = event.time_ns + event.duration_ns;
  // An AOT runtime has no symbols to tell its collector by.
  if (event.category == "GC" && event.name != "UpdateGrowthLimit")
    AddTagRun(kGcTag, event.tid, event.time_ns, until_ns);
  // The message that ends the last wait of an isolate, as the VM shuts down, is out of band.
  if (event.name == "HandleMessage" || event.name == "HandleOOBMessage" ||
      event.name == "InitializeIsolate")
    AddMessage(event, until_ns);
  return true;
}

// An isolate's id is "isolates/PORT".
void DartTraceReader::AddMessage(const TraceEvent& event, int64_t end_ns) {
  const std::string id(event.Text("isolateId"));
  const std::string name(event.Text("isolateName"));
  const uint64_t port = std::strtoull(std::string(BaseName(id)).c_str(), nullptr, 10);
  if (port == 0) return;
  Life& life = lives_.try_emplace(port, Life{{port, name.empty() ? id : name}}).first->second;
  if (event.name == "HandleMessage")
    life.first_message_ns = std::min(life.first_message_ns, event.time_ns);
  life.runs.emplace_back(event.time_ns, end_ns);
  AddRun(life.isolate, event.tid, event.time_ns, end_ns);
}

// The file holds each thread's events in blocks, and so is not in order of time.
void DartTraceReader::AddIdleTimes(Life& life) {
  std::sort(life.runs.begin(), life.runs.end());
  int64_t busy_until_ns = life.first_message_ns;
  for (const auto& [begin_ns, end_ns] : life.runs) {
    if (begin_ns > busy_until_ns) AddIdleTime(life.isolate, busy_until_ns, begin_ns);
    busy_until_ns = std::max(busy_until_ns, end_ns);
  }
}

}  // namespace isoprof::dart
