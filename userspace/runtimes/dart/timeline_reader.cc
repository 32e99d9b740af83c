#include "runtimes/dart/timeline_reader.h"

#include <cstdlib>

#include "base/text.h"

namespace isoprof::dart {

bool TimelineReader::MergeTimeline(const std::string& path) {
  MergeOwnTrace(path, [&](const TraceEvent& event) { return OnTraceEvent(event); });
  for (const auto& [port, life] : lives_) {
    AddIdleTime(life.isolate, life.begin_ns, life.end_ns,
                std::max<int64_t>(life.end_ns - life.begin_ns - life.busy_ns, 0));
  }
  if (is_cut_)
    Note("Dart: the timeline lacks its end, since the VM was killed, called exit() or runs on");
  return !lives_.empty();
}

bool TimelineReader::OnTraceEvent(const TraceEvent& event) {
  // The file is that of the last process to write it, and `dart` execs its VM.
  if (event.pid != host().local_pid() || event.time_ns < host().begin_ns() ||
      event.time_ns > end_ns())
    return false;
  if (event.is_metadata || event.kind != EventKind::kSpan) return true;
  is_cut_ = is_cut_ || event.unfinished;
  // The VM buffers its timeline, so a collection that seems to go on has most likely ended.
  if (event.unfinished) return event.category != "GC";
  const int64_t until_ns = event.time_ns + event.duration_ns;
  // An AOT runtime has no symbols to tell its collector by.
  if (event.category == "GC" && event.name != "UpdateGrowthLimit")
    AddTagRun(kGcTag, event.tid, event.time_ns, until_ns);
  if (event.name == "HandleMessage" || event.name == "InitializeIsolate")
    AddMessage(event, until_ns);
  return true;
}

// An isolate's id is "isolates/PORT".
void TimelineReader::AddMessage(const TraceEvent& event, int64_t end_ns) {
  const std::string id(event.Text("isolateId"));
  const std::string name(event.Text("isolateName"));
  const uint64_t port = std::strtoull(std::string(BaseName(id)).c_str(), nullptr, 10);
  if (port == 0) return;
  Life& life =
      lives_.try_emplace(port, Life{{port, name.empty() ? id : name}, event.time_ns}).first->second;
  // The file holds each thread's events in blocks, so an isolate's first message may come late.
  life.begin_ns = std::min(life.begin_ns, event.time_ns);
  life.end_ns = std::max(life.end_ns, end_ns);
  life.busy_ns += end_ns - event.time_ns;
  AddRun(life.isolate, event.tid, event.time_ns, end_ns);
}

}  // namespace isoprof::dart
