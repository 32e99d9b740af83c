// Decides on which row of a timeline a sample or event is drawn. An isolate has one track for its
// mutator, whichever threads that ran on, and one for each helper thread. The rest goes by thread.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/flat_map.h"
#include "profile/profile.h"

namespace isoprof {

struct Track {
  uint32_t index = 0;  // in Tracks::all()
  uint32_t pid = 0;
  uint32_t tid = 0;  // made up, unless the track is a thread's own
  std::string name;
};

class Tracks {
 public:
  Tracks(const Profile& profile, bool per_thread) : profile_(profile), per_thread_(per_thread) {}

  // Ask in time order: a thread that calls exec keeps its track, under its latest name. The
  // references last until the next call.
  const Track& For(ThreadId thread, IsolateId isolate, Role role);
  const Track& ForLosses();
  // For what is said of a process as a whole.
  const Track& ForProcess(uint32_t pid);

  const std::vector<Track>& all() const { return tracks_; }
  const std::map<uint32_t, std::string>& process_names() const { return process_names_; }
  std::string IsolateName(IsolateId isolate) const;

 private:
  enum class Kind { kThread, kMutator, kHelper, kLosses, kProcess };

  Track& Find(Kind kind, uint32_t pid, uint32_t tid, IsolateId isolate);
  uint32_t Assign(Kind kind, ThreadId thread_id, IsolateId isolate);

  const Profile& profile_;
  const bool per_thread_;
  std::vector<Track> tracks_;
  std::map<std::tuple<Kind, uint32_t, uint32_t, IsolateId>, uint32_t> indices_;
  FlatMap<uint32_t> assigned_[2];  // for others and for helpers, by thread and isolate
  std::map<uint32_t, std::string> process_names_;
};

}  // namespace isoprof
