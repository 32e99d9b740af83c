// The stream of records that joins the parts: a recorder makes it, a recording stores it, and a
// Profile is built from it.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"
#include "model/records.h"

namespace isoprof {

// What a sink has a use for. A source may leave out the rest, to save its decoding. It then does
// not notice damage in those, so its first replay should be to a sink that wants all.
struct Wants {
  bool definitions = true;  // strings, modules, locations, stacks, threads and isolates
  bool samples = true;
  bool events = true;
};

// Called from one thread at a time. A sink that can fail keeps its first error for its owner.
class RecordSink {
 public:
  virtual ~RecordSink();

  virtual Wants wants() const { return {}; }

  virtual void OnInfo(const RunInfo&) {}
  virtual void OnString(StringId, std::string_view) {}
  virtual void OnModule(const Module&) {}
  virtual void OnLocation(const Location&) {}
  virtual void OnStack(const Stack&) {}
  virtual void OnThread(const Thread&) {}
  virtual void OnIsolate(const Isolate&) {}

  virtual void OnSample(const Sample&) {}
  virtual void OnLoss(const Loss&) {}
  virtual void OnWake(const Wake&) {}
  virtual void OnRelease(const Release&) {}
  virtual void OnIdleTime(const IdleTime&) {}
  virtual void OnIsolateRun(const IsolateRun&) {}
  virtual void OnEvent(const Event&) {}

  // A running total of something that went wrong, such as "truncated.no_rule". The last counts.
  virtual void OnTally(std::string_view /*name*/, uint64_t /*total*/) {}
  // A sentence that whoever reads the profile should see.
  virtual void OnNote(std::string_view) {}

  // The maker has emptied its tables to bound its memory: no later record refers to an id defined
  // before this, except that a location, thread or isolate may still be defined again.
  virtual void OnForget() {}
  // A source may part its records into stretches, which are the same in each replay.
  virtual void OnEndOfStretch() {}
};

class RecordSource {
 public:
  virtual ~RecordSource();

  // Sends every record, and the same ones each time that it is called.
  virtual Status Replay(RecordSink& sink) const = 0;
};

}  // namespace isoprof
