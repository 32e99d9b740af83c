// The field numbers of a recording's messages, stated once for the writer and the reader.
// docs/formats.md lists them too. A number is never changed or used for something else.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "model/records.h"

namespace isoprof::schema {

// The fields of a chunk's content.
enum class Record : uint32_t {
  kInfo = 1,
  kString = 2,
  kModule = 3,
  kLocation = 4,
  kStack = 5,
  kThread = 6,
  kIsolate = 7,
  kSamples = 8,
  kLoss = 9,
  kIdleTime = 10,
  kIsolateRun = 11,
  kEvent = 12,
  kTally = 13,
  kNote = 14,
  kForget = 15,
  kWake = 16,
  kRelease = 17,
};

// A string and its id, a tally and its total, or a note.
struct Text {
  uint64_t number = 0;
  std::string_view text;
};

// The repeated field of a location (its frames) and of an event (its arguments).
constexpr uint32_t kChildField = 15;

constexpr uint32_t kArgumentKey = 1;
constexpr uint32_t kArgumentInteger = 2;
constexpr uint32_t kArgumentDouble = 3;
constexpr uint32_t kArgumentText = 4;

// The columns of samples are numbered as a sample's fields. The first two hold differences.
constexpr uint32_t kSampleColumns = 14;

constexpr Mode Last(Mode) { return Mode::kWall; }
constexpr FrameKind Last(FrameKind) { return FrameKind::kMarker; }
constexpr Role Last(Role) { return Role::kHelper; }
constexpr ThreadState Last(ThreadState) { return ThreadState::kWaitingForCpu; }
constexpr EventKind Last(EventKind) { return EventKind::kFlowEnd; }
constexpr Unit Last(Unit) { return Unit::kEvents; }
constexpr WakeKind Last(WakeKind) { return WakeKind::kHolder; }

template <typename Visit, typename... Members>
void Number(Visit& visit, Members&... members) {
  uint32_t field = 0;
  (visit(++field, members), ...);
}

// Calls visit(number, member) for each field. They are numbered from 1, so add at the end only.
template <typename Message, typename Visit>
void ForEachField(Message& m, Visit visit) {
  using Type = std::remove_const_t<Message>;
  if constexpr (std::is_same_v<Type, RunInfo>) {
    Number(visit, m.backend, m.command, m.mode, m.rate_hz, m.start_ns, m.end_ns, m.start_unix_ns,
           m.cpu_time_ns, m.load_percent, m.measure.event, m.measure.unit, m.measure.period);
  } else if constexpr (std::is_same_v<Type, Text>) {
    Number(visit, m.number, m.text);
  } else if constexpr (std::is_same_v<Type, Module>) {
    Number(visit, m.id, m.path, m.build_id);
  } else if constexpr (std::is_same_v<Type, Frame>) {
    Number(visit, m.function, m.file, m.line, m.function_line, m.function_column, m.function_file,
           m.signature, m.pushes_frames);
  } else if constexpr (std::is_same_v<Type, Location>) {
    Number(visit, m.id, m.kind, m.module, m.address, m.has_symbol, m.vm_tag);
  } else if constexpr (std::is_same_v<Type, Stack>) {
    Number(visit, m.id, m.caller, m.location);
  } else if constexpr (std::is_same_v<Type, Thread>) {
    Number(visit, m.id, m.pid, m.tid, m.name, m.process_name);
  } else if constexpr (std::is_same_v<Type, Isolate>) {
    Number(visit, m.id, m.pid, m.name, m.handle);
  } else if constexpr (std::is_same_v<Type, Loss>) {
    Number(visit, m.time_ns, m.samples, m.weight);
  } else if constexpr (std::is_same_v<Type, Wake>) {
    Number(visit, m.time_ns, m.since_ns, m.woken_tid, m.sleeps, m.kind, m.thread, m.isolate, m.role,
           m.stack);
  } else if constexpr (std::is_same_v<Type, Release>) {
    Number(visit, m.time_ns, m.sampled_ns, m.pid);
  } else if constexpr (std::is_same_v<Type, IdleTime>) {
    Number(visit, m.isolate, m.begin_ns, m.end_ns, m.idle_ns);
  } else if constexpr (std::is_same_v<Type, IsolateRun>) {
    Number(visit, m.isolate, m.thread, m.role, m.begin_ns, m.end_ns, m.vm_tag);
  } else {
    static_assert(std::is_same_v<Type, Event>);
    Number(visit, m.kind, m.role, m.unfinished, m.time_ns, m.duration_ns, m.thread, m.isolate,
           m.stream, m.name, m.text, m.async_id, m.value, m.crosses_isolates);
  }
}

// The same for the columns of samples, with pointers to the members.
template <typename Visit>
void ForEachSampleField(Visit visit) {
  [&](auto... members) {
    Number(visit, members...);
  }(&Sample::time_ns, &Sample::weight, &Sample::stack, &Sample::thread, &Sample::isolate,
    &Sample::vm_tag, &Sample::user_tag, &Sample::cpu, &Sample::role, &Sample::state, &Sample::pace,
    &Sample::sleeps, &Sample::cgroup, &Sample::title);
}

// These wrap around, so that any two numbers have a difference that gives the second back.
constexpr int64_t Difference(int64_t value, int64_t previous) {
  return static_cast<int64_t>(static_cast<uint64_t>(value) - static_cast<uint64_t>(previous));
}
constexpr int64_t Sum(int64_t previous, int64_t difference) {
  return static_cast<int64_t>(static_cast<uint64_t>(previous) + static_cast<uint64_t>(difference));
}

}  // namespace isoprof::schema
