// A recording made ready for questions: its tables in memory, densely numbered and with twins
// merged, and its samples and events streamed from the source on demand, so that memory does not
// grow with their number. Reports and exporters see this and nothing else.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/jobs.h"
#include "base/result.h"
#include "model/record_sink.h"
#include "model/records.h"
#include "profile/filter.h"
#include "profile/frame_census.h"
#include "profile/labels.h"

namespace isoprof {

// What reports call the lack of these. A filter takes them as names.
constexpr std::string_view kNoIsolate = "[no isolate]";
constexpr std::string_view kNoTag = "[no tag]";
constexpr std::string_view kUnknownOwner = "[unknown]";  // a cgroup or a title

// Which frames a stack is shown with.
struct StackShape {
  FrameKinds frames;
  // A blocked sample ends at the function that waited, without the standard library below it.
  bool leads_with_waiter = false;
  // A stack that has no script frame stays whole.
  bool spares_native_stacks = false;
};

struct ProfileOptions {
  Filter filter;
  ScratchFactory scratch;                // for sorting; without it, sorting uses memory
  std::function<void(double)> progress;  // called now and then with a walk's share done, 0 to 1
  // With all, the visitors of the walks in order are called on other threads, one at a time.
  Cores cores = Cores::kOne;
};

using FunctionId = uint32_t;

// Every location has at least one frame here: one that was never named is called MODULE+0xADDRESS,
// or [unknown] without a module.
struct ProfileFunction {
  StringId name = 0;
  StringId file = 0;
  uint32_t line = 0;  // where it starts
  ModuleId module = 0;
  FrameKind kind = FrameKind::kNative;
  uint32_t column = 0;
  StringId signature = 0;
  StringId label = 0;  // the name, with a suffix if the function has a namesake
};
struct ProfileFrame {
  FunctionId function = 0;
  StringId file = 0;
  uint32_t line = 0;
};
struct ProfileLocation {
  ModuleId module = 0;
  uint64_t address = 0;
  std::vector<ProfileFrame> frames;  // the innermost inlined call first
  bool has_symbol = false;
  bool is_inlined_part = false;  // of a native frame that script frames have split in two
};

// Each table is indexed by id, and entry 0 is an empty one for "none". The ids in the samples and
// events that a Profile gives are these. A stack's caller has a smaller id than the stack.
struct ProfileTables {
  std::vector<std::string> strings;  // valid UTF-8, each once
  std::vector<Module> modules;
  std::vector<ProfileFunction> functions;
  std::vector<ProfileLocation> locations;
  std::vector<Stack> stacks;
  std::vector<Thread> threads;
  std::vector<Isolate> isolates;
  // By pid and name, a process's usual title.
  std::map<std::pair<uint32_t, StringId>, std::string> titles;
};

// Function 0 is called [no stack]. The texts are views into the tables.
CodeName NameOfFunction(const ProfileTables& tables, FunctionId id);
// That of stack 0 is function 0.
FunctionId LeafFunction(const ProfileTables& tables, StackId stack);
// That of its process; empty if no sample has one.
std::string_view TitleOf(const ProfileTables& tables, const Thread& thread);
// For people: the title where the process has given itself one, and else its name.
std::string_view ShownProcessName(const ProfileTables& tables, const Thread& thread);
Activity ActivityOf(const ProfileTables& tables, const Sample& sample);

// "CPU time", "wall time", or the event.
std::string MeasureName(const RunInfo& info);
// The usual weight of a sample.
int64_t PeriodOf(const RunInfo& info);
// A tick stands for its moment, as does any sample that is not of time. A wait, or ticks that were
// skipped, lie before their sample.
// `longest_tick` is the run's, which has none unless it is of time.
inline bool IsTick(const Sample& sample, std::optional<int64_t> longest_tick) {
  return sample.weight == 0 || !longest_tick ||
         (sample.state == ThreadState::kRunning && sample.weight <= *longest_tick);
}
std::optional<int64_t> LongestTick(const RunInfo& info);
inline bool IsTick(const RunInfo& info, const Sample& sample) {
  return IsTick(sample, LongestTick(info));
}

// Of what passes the filter. Losses belong to no thread or isolate, so only times filter them.
struct ProfileTotals {
  uint64_t samples = 0;
  uint64_t truncated = 0;  // samples whose root is [truncated]
  uint64_t named = 0;      // samples whose leaf has a symbol
  uint64_t lost = 0;
  uint64_t events = 0;
  uint64_t flows = 0;  // the ends among those
  int64_t weight = 0;
  int64_t lost_weight = 0;
  int64_t script_ns = 0;  // under a script function that has a name
  int64_t native_ns = 0;  // the rest, without collection, compilation and blocked time
  std::map<IsolateId, int64_t> idle_ns;
  FrameCounts frames;
};

// Any of these may be empty. Samples and events come with late facts (isolate runs, the VM tags of
// locations) already applied.
struct ProfileVisitor {
  std::function<void(const Sample&)> sample;
  std::function<void(const Event&)> event;
  std::function<void(const Loss&)> loss;
  std::function<void(const Wake&)> wake;  // all of them, whatever the filter; only in Walk()
};

// Takes a span, or async work as its begin with a duration and the arguments of its end as well.
using SpanVisitor = std::function<void(const Event&)>;

class Profile {
 public:
  // `source` must outlive the profile. Fails if a filter matches nothing, and lists what there is.
  static Result<Profile> Load(const RecordSource& source, ProfileOptions options = {});

  Profile(Profile&&) noexcept;
  Profile& operator=(Profile&&) noexcept;
  ~Profile();

  // From now on, samples have stacks of this shape. The totals stay those of the whole stacks.
  Status Reshape(const StackShape& shape);
  const std::optional<StackShape>& reshaped() const;

  const Filter& filter() const;
  Cores cores() const;
  // The names that the filter's spans have matched.
  const std::vector<std::string>& span_names() const;
  // By function, whether the filter's focus names it. It may be shorter than their table.
  const std::vector<bool>& focused() const;
  // The start of the whole recording, from which --from counts.
  int64_t origin_ns() const;
  // start_ns and end_ns are narrowed to the filter, and cover every sample and event.
  const RunInfo& info() const;
  const ProfileTables& tables() const;
  const ProfileTotals& totals() const;
  // Tallies cannot be filtered. Under a filter, those that count samples are left out here.
  const std::map<std::string, uint64_t>& tallies() const;
  const std::map<std::string, uint64_t>& unfiltered_tallies() const;
  const std::vector<std::string>& notes() const;
  const std::string& String(StringId id) const { return tables().strings[id]; }

  // Visits what passes the filter, in the order in which it was recorded.
  Status Walk(const ProfileVisitor& visitor) const;
  // The same by time_ns, and the longer of two spans that start together first.
  Status WalkInOrder(const ProfileVisitor& visitor) const;
  // Async work belongs to the thread and isolate that began it. The order is the same each time.
  Status WalkSpans(const SpanVisitor& visit) const;
  // The same by time_ns, and the longer of two that start together first.
  Status WalkSpansInOrder(const SpanVisitor& visit) const;
  // Sends what passes the filter, with the definitions that it needs, as a recording of its own.
  Status Replay(RecordSink& sink) const;

 private:
  struct State;
  explicit Profile(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace isoprof
