// Timeline events as Perfetto's TrackEvent packets. Slices on one track must nest, so what overlaps
// goes on side tracks, which are used again once they are free.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <queue>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "export/perfetto/perfetto_output.h"
#include "export/shared/tracks.h"
#include "profile/event_rules.h"
#include "profile/profile.h"

namespace isoprof {

class PerfettoEvents {
 public:
  // Writes a slice that covers the recording and describes it.
  PerfettoEvents(const Profile& profile, const Tracks& tracks, PerfettoOutput& out);

  // In time order, and the longer of two spans that start together first.
  void Add(const Track& track, const Event& event);
  void Add(const Loss& loss);
  // Ends the async work that is still open. Returns warnings for the user.
  std::vector<std::string> Finish();

 private:
  using Uuid = PerfettoOutput::Uuid;
  using Owner = std::tuple<uint32_t, StringId, IsolateId>;  // pid, stream, isolate
  using BusyUntil = std::pair<int64_t, Uuid>;
  struct Spans {
    std::vector<int64_t> ends_ns;  // of the open ones, innermost last
    std::priority_queue<BusyUntil, std::vector<BusyUntil>, std::greater<>> side_tracks;
  };
  struct OpenAsync {
    Uuid track = 0;
    uint64_t depth = 0;
  };

  Uuid PlaceSpan(const Track& track, int64_t begin_ns, int64_t end_ns);
  void AddCounter(const Track& track, const Event& event);
  void AddAsync(const Track& track, const Event& event);
  std::string TrackName(std::string_view name, IsolateId isolate) const;
  // `flag` names one more argument, which is true.
  void Write(Uuid track, perfetto::EventType type, const Event& event, std::string_view flag = {});
  void End(Uuid track, int64_t time_ns, std::string_view flag = {});

  const Profile& profile_;
  const Tracks& tracks_;
  PerfettoOutput& out_;
  std::vector<Spans> spans_;  // by track
  std::map<std::pair<Owner, std::string>, Uuid> counters_;
  std::map<AsyncKey, OpenAsync> open_async_;
  std::map<Owner, std::vector<Uuid>> free_async_tracks_;
  Flows flows_;
  std::vector<uint64_t> key_iids_;  // of the event that is being written
  Uuid losses_ = 0;
  uint64_t skipped_counters_ = 0;
};

}  // namespace isoprof
