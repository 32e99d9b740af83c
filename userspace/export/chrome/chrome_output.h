// The traceEvents list of a Chrome trace, with the fields that viewers need on every event.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "export/shared/buffered_output.h"
#include "export/shared/tracks.h"
#include "report/json_writer.h"

namespace isoprof {

// Events are written in steps of an eighth of a microsecond. Both three decimals and a double hold
// those exactly, so a viewer that adds `ts` and `dur` finds spans nested as they were written.
constexpr int64_t kChromeStepNs = 125;

// DevTools leaves events at time 0 out of a trace's bounds, and hangs if the bounds are empty.
constexpr int64_t kChromeStartNs = 1000;

// Writes a time or duration that is not negative, in microseconds, rounded down to a step.
void WriteChromeTime(JsonWriter& json, int64_t time_ns);

// Times count from the start of the trace, except where they are passed to Rebase.
class ChromeOutput {
 public:
  ChromeOutput(ByteSink& sink, int64_t origin_ns);

  int64_t Rebase(int64_t time_ns) const {
    return kChromeStartNs + (time_ns > origin_ns_ ? time_ns - origin_ns_ : 0);
  }

  // The caller adds further members, and ends the object.
  JsonWriter& BeginEvent(char phase, std::string_view category, std::string_view name,
                         const Track& track, int64_t time_ns);

  // Ends the list, and adds what is known of the whole recording.
  Status Finish(const Profile& profile);

  uint64_t events() const { return events_; }
  uint64_t size() const { return out_.size(); }

 private:
  BufferedOutput out_;
  JsonWriter json_{out_.Next()};
  const int64_t origin_ns_;
  uint64_t events_ = 0;
};

}  // namespace isoprof
