// Timeline events as Chrome's spans, instants, counters, flows and async events, mended where a
// viewer would refuse them: spans nest, every async end has its begin, and counters are finite.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "export/chrome/chrome_output.h"
#include "export/shared/tracks.h"
#include "profile/event_rules.h"
#include "profile/profile.h"

namespace isoprof {

class ChromeEvents {
 public:
  ChromeEvents(const Profile& profile, const Tracks& tracks, ChromeOutput& out)
      : profile_(profile), tracks_(tracks), out_(out) {}

  // In time order, and the longer of two spans that start together first.
  void Add(const Track& track, const Event& event);
  // Ends the async work that is still open. Returns a warning for each kind of mending.
  std::vector<std::string> Finish(int64_t end_ns);

 private:
  struct OpenAsync {
    std::string name;
    uint32_t track = 0;
  };

  void AddSpan(const Track& track, const Event& event);
  void AddFlow(const Track& track, const Event& event);
  void AddCounter(const Track& track, const Event& event);
  void AddAsync(const Track& track, const Event& event);
  JsonWriter& Begin(char phase, const Track& track, const Event& event);
  JsonWriter& BeginAsync(char phase, const AsyncKey& key, std::string_view name, const Track& track,
                         int64_t time_ns);
  // Ends an event with the arguments of `event`. If the caller has arguments of its own, it calls
  // BeginArguments(), adds them, and calls EndArguments().
  void End(JsonWriter& json, const Event& event) const {
    EndArguments(BeginArguments(json), event);
  }
  static JsonWriter& BeginArguments(JsonWriter& json) { return json.Key("args").BeginObject(); }
  void EndArguments(JsonWriter& json, const Event& event) const;

  const Profile& profile_;
  const Tracks& tracks_;
  ChromeOutput& out_;
  std::vector<std::vector<int64_t>> span_ends_;  // by track, of the open spans, innermost last
  std::map<AsyncKey, std::vector<OpenAsync>> open_async_;
  Flows flows_;
  uint64_t cut_spans_ = 0;
  uint64_t skipped_counters_ = 0;
};

}  // namespace isoprof
