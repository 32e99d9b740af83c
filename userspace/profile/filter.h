// The part of a recording that a question is about, and the frames that its answer shows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace isoprof {

// What a sample's thread did. It is idle if it was blocked in an event loop.
enum class Activity : uint8_t { kRunning, kBlocked, kWaiting, kIdle };
inline constexpr std::string_view kActivityNames[] = {"running", "blocked", "waiting", "idle"};
constexpr size_t kActivities = std::size(kActivityNames);

struct FrameKinds {
  bool script = true;  // interpreted and JIT
  bool native = true;
  bool kernel = true;

  bool operator==(const FrameKinds&) const = default;
};
constexpr FrameKinds kScriptFrames{.native = false, .kernel = false};

// Values of one list are alternatives; the lists must all match. An empty list matches anything.
// Tags, cgroups, titles, states and `focus` select samples only. Times count from the start of the
// recording. A range cuts long samples and spans at its ends, and has each counter's value at its
// start.
struct Filter {
  std::vector<std::string> isolates;
  std::vector<std::string> threads;  // names or tids
  std::vector<std::string> vm_tags;
  std::vector<std::string> user_tags;
  std::optional<int64_t> from_ns;
  std::optional<int64_t> to_ns;
  uint64_t isolate_handle = 0;  // as well as, or instead of, a name
  // A range on the recorder's clock, in place of the two times. It may be empty.
  std::optional<std::pair<int64_t, int64_t>> window_ns;
  // Leaves out the time that processes named sh spend blocked, which is their children's over
  // again.
  bool skips_waits_of_shells = false;
  std::vector<std::string> processes;  // names or pids
  std::vector<std::string> spans;
  std::vector<Activity> states;
  std::vector<std::string> focus;  // functions, one of which a stack must have

  // These two remove frames, and no time.
  std::vector<std::string> hidden;
  std::optional<FrameKinds> frames;

  std::vector<std::string> cgroups;  // each with the groups under it
  std::vector<std::string> titles;
  bool live = false;  // only the allocations that were not freed by the end of the range

  bool HasNames() const {
    return !isolates.empty() || !threads.empty() || !processes.empty() || !spans.empty() ||
           SelectsSamplesOnly();
  }
  bool SelectsSamplesOnly() const {
    return !vm_tags.empty() || !user_tags.empty() || !cgroups.empty() || !titles.empty() ||
           !states.empty() || !focus.empty() || live;
  }
  bool Narrows() const { return HasNames() || from_ns || to_ns; }
};

}  // namespace isoprof
