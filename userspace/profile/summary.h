// Where a profile's time went, as named rows: by code, by owner, by tag or by state, or as a
// call tree. Names are views into the profile, which must outlive the rows.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "profile/call_tree.h"
#include "profile/profile.h"

namespace isoprof {

enum class GroupBy : uint8_t {
  kFunction,
  kLine,
  kIsolate,
  kThread,
  kVmTag,
  kUserTag,
  kModule,
  kProcess,
  kState,
  kSpan,  // has rows of another kind: see spans/span_summary.h
  kCgroup,
  kTitle,
  kWaker,  // likewise: see wakers.h
};

// In the order of GroupBy, as --by takes them.
inline constexpr std::string_view kGroupByNames[] = {
    "function", "line",  "isolate", "thread", "vm-tag", "user-tag", "module",
    "process",  "state", "span",    "cgroup", "title",  "waker"};
inline std::string_view GroupByName(GroupBy by) { return kGroupByNames[static_cast<size_t>(by)]; }

enum class SortBy : uint8_t { kSelf, kTotal };

// A tree of callers is cut to this many of its heaviest rows.
constexpr size_t kMostCallerRows = 1'000'000;

struct TagTime {
  std::string_view name;
  int64_t time_ns = 0;
};

// These do not overlap. Idle time is that without a mutator, or blocked in an event loop.
struct IsolateTimes {
  int64_t running_ns = 0;
  int64_t gc_ns = 0;  // running under the VM tag "GC"
  int64_t blocked_ns = 0;
  int64_t waiting_ns = 0;  // for a CPU
  int64_t idle_ns = 0;
  std::vector<TagTime> vm_tags;  // heaviest first, without the untagged time
  std::vector<TagTime> user_tags;
};

struct SummaryRow {
  std::string name;  // of a line, FILE:LINE, or its function's if the line is unknown
  Cost cost;
  std::array<Cost, kActivities> states = {};  // its parts by Activity, in wall mode only
  Cost live;                                  // of allocations, the part that was not freed
  CodeName code;
  uint32_t pid = 0;  // isolates, threads and processes
  uint32_t tid = 0;
  std::string_view process;
  std::string_view title;          // of that process
  std::string_view shown_process;  // one of the two
  IsolateTimes isolate;
  bool idle = false;  // the row Idle among the VM tags: no samples, and no part of WholeTime()
};

struct TreeRow {
  CodeName code;
  uint32_t parent = kNoParent;
  uint32_t repeats = 1;
  Cost cost;
};

// The file that holds the code: a script's source, or else its module. Where there is none, it is
// a word in brackets.
std::string_view HomeOf(const CodeName& code);

// What shares are shares of: the time of the samples, kept or lost.
int64_t WholeTime(const Profile& profile);

inline bool HasLiveBytes(const Profile& profile) {
  return profile.info().measure.event == kAllocationsEvent;
}

// Heaviest first. Lost samples are the row [lost] of every grouping.
Result<std::vector<SummaryRow>> Summarize(const Profile& profile, GroupBy by,
                                          SortBy sort = SortBy::kSelf);

// Functions, ordered as a CallTree is. Lost samples are the last root.
Result<std::vector<TreeRow>> SummarizeCalls(const Profile& profile, Recursion recursion);
// The same upside down, as InvertCallTree makes it.
Result<std::vector<TreeRow>> SummarizeCallers(const Profile& profile, Recursion recursion);
// For a tree whose keys are functions.
std::vector<TreeRow> RowsOfTree(const ProfileTables& tables, const CallTree& tree);

}  // namespace isoprof
