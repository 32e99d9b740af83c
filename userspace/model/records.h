// What a recording says, as plain values. Definitions give meaning to an id; samples, events and
// the rest refer to ids that were defined before them.
//
// Ids are chosen by whoever makes the records: 0 means none, they need not be dense, and two ids
// may mean the same thing. Times are nanoseconds on the recorder's monotonic clock. Views and
// spans are valid only during the call that passes them. Text may hold any bytes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "model/measure.h"

namespace isoprof {

using StringId = uint32_t;
using ModuleId = uint32_t;
using LocationId = uint32_t;
using StackId = uint32_t;
using ThreadId = uint32_t;
using IsolateId = uint32_t;

enum class Mode : uint8_t { kCpu, kWall };
enum class FrameKind : uint8_t { kNative, kKernel, kJit, kInterpreted, kMarker };
enum class Role : uint8_t { kNone, kMutator, kHelper };
enum class ThreadState : uint8_t { kRunning, kBlocked, kWaitingForCpu };

// The names of frames of kind kMarker, which stand only at the root of a stack.
constexpr std::string_view kTruncatedFrame = "[truncated]";
constexpr std::string_view kLostFrame = "[lost]";

// VM tags that reports know. Time that is blocked in an event loop counts as idle.
constexpr std::string_view kGcTag = "GC";
constexpr std::string_view kCompileTag = "Compile";
constexpr std::string_view kEventLoopTag = "Event loop";
// A JVM ends such a wait by a timer now and then, only to begin it again.
constexpr std::string_view kMonitorTag = "Waiting for a monitor";

// The counter that a recording of page faults has for each process.
constexpr std::string_view kResidentCounter = "resident anonymous bytes";

// How the notes begin that say that a recording lacks its end.
constexpr std::string_view kCutNote = "The recording ends early";
constexpr std::string_view kDamageNote = "The recording is damaged after";
constexpr std::string_view kEndedEarlyNote = "The recording ended early";
constexpr bool SaysRecordingIsCut(std::string_view note) {
  return note.starts_with(kCutNote) || note.starts_with(kDamageNote) ||
         note.starts_with(kEndedEarlyNote);
}

// About the whole recording. It is sent again as it changes, and the last one counts.
struct RunInfo {
  std::string backend;  // "bpf" or "fallback"; empty if nothing sampled
  std::string command;  // what was recorded, for people
  Mode mode = Mode::kCpu;
  uint32_t rate_hz = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  int64_t start_unix_ns = 0;
  int64_t cpu_time_ns = 0;    // of the targets, as the system counts it; 0 if unknown
  uint32_t load_percent = 0;  // how busy other programs kept the CPUs beyond one; 0 if unknown
  Measure measure;
};

struct Module {
  ModuleId id = 0;
  StringId path = 0;
  StringId build_id = 0;  // lower-case hex
};

struct Frame {
  StringId function = 0;
  StringId file = 0;
  uint32_t line = 0;           // from 1; 0 if unknown
  uint32_t function_line = 0;  // where the function starts
  uint32_t function_column = 0;
  StringId function_file = 0;  // if it is known to differ from `file`, as with an included body
  StringId signature = 0;      // the name with its parameters, in a language with overloads
  bool pushes_frames = false;  // an inlined call that runs script frames, and so is their caller
};

// One code address, or one interpreter frame. Names come off the sampling path, so a location is
// first defined without frames and again once it is named. The last definition counts, also for
// the samples before it.
struct Location {
  LocationId id = 0;
  FrameKind kind = FrameKind::kNative;
  ModuleId module = 0;
  uint64_t address = 0;           // in the module's own address space, if there is a module
  std::span<const Frame> frames;  // the innermost inlined call first
  bool has_symbol = false;        // false if the name was made from an address
  // A sample without a VM tag takes this one from the location nearest its leaf that has one.
  StringId vm_tag = 0;
};

// A stack is a path in one tree: its leaf location, and the stack of its caller (0 at the root).
struct Stack {
  StackId id = 0;
  StackId caller = 0;
  LocationId location = 0;
};

// One thread between two execs. Defined again when it is renamed; the last definition counts.
struct Thread {
  ThreadId id = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  StringId name = 0;
  StringId process_name = 0;
};

// May be defined again, as a thread is.
struct Isolate {
  IsolateId id = 0;
  uint32_t pid = 0;
  StringId name = 0;
  uint64_t handle = 0;  // the VM's own; tells two isolates of one process and name apart
};

struct Sample {
  int64_t time_ns = 0;
  int64_t weight = 0;  // what it stands for, in the unit of the run; off-CPU time lies before it
  StackId stack = 0;
  ThreadId thread = 0;
  IsolateId isolate = 0;
  StringId vm_tag = 0;
  StringId user_tag = 0;
  uint16_t cpu = 0;
  Role role = Role::kNone;
  ThreadState state = ThreadState::kRunning;
  // How long the CPU then took for a fixed piece of arithmetic: the logarithm of the nanoseconds,
  // in kPaceStepsOfDoubling. 0 if unknown.
  uint8_t pace = 0;
  // How often its thread had blocked, modulo 255 and plus 1; 0 if unknown. If two samples have the
  // same, then any time between them without samples was a wait for the CPU.
  uint8_t sleeps = 0;
  StringId cgroup = 0;  // the path of its thread's
  StringId title = 0;   // what its process had in argv[0]
  // Of an allocation, the time of its Release, or 0. It is not stored: a Profile fills it in.
  int64_t freed_ns = 0;
};

constexpr StringId Sample::*kTextsOfSample[] = {&Sample::vm_tag, &Sample::user_tag, &Sample::cgroup,
                                                &Sample::title};
constexpr int kPaceStepsOfDoubling = 8;

// Samples that were taken and could not be kept.
struct Loss {
  int64_t time_ns = 0;
  uint64_t samples = 0;
  int64_t weight = 0;
};

// Says that a sampled allocation was freed. No two allocations of a process have the same time.
struct Release {
  int64_t time_ns = 0;
  int64_t sampled_ns = 0;
  uint32_t pid = 0;
};

// kHolder stands for the thread that held a VM's lock, during a wait for it that a timer may end.
enum class WakeKind : uint8_t { kByThread, kByInterrupt, kHolder };

// What ended a wait that has samples. Those may come before it or after it: they are the blocked
// ones of that thread from `since_ns` on, up to `time_ns` or else with the same `sleeps`.
struct Wake {
  int64_t time_ns = 0;
  int64_t since_ns = 0;
  uint32_t woken_tid = 0;
  uint8_t sleeps = 0;
  WakeKind kind = WakeKind::kByThread;
  // Of the waker. Only a target has a stack.
  ThreadId thread = 0;
  IsolateId isolate = 0;
  Role role = Role::kNone;
  StackId stack = 0;

  // Whether it ends the wait of a blocked sample of its thread, which was taken after `since_ns`.
  bool Ends(int64_t sampled_ns, uint8_t sampled_sleeps) const {
    return sampled_ns <= time_ns || (sleeps != 0 && sleeps == sampled_sleeps);
  }
};

// How long an isolate was live, unpaused and without a mutator, within [begin_ns, end_ns].
struct IdleTime {
  IsolateId isolate = 0;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  int64_t idle_ns = 0;
};

// Says, possibly long afterwards, whom a thread worked for. It applies to that thread's samples
// and events in [begin_ns, end_ns) that have no isolate of their own.
struct IsolateRun {
  IsolateId isolate = 0;
  ThreadId thread = 0;
  Role role = Role::kMutator;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  StringId vm_tag = 0;  // for the samples that have none; a run may give this and no isolate
};

enum class EventKind : uint8_t {
  kSpan,
  kInstant,
  kCounter,
  kAsyncBegin,
  kAsyncInstant,
  kAsyncEnd,
  kFlowBegin,
  kFlowEnd
};

struct Argument {
  StringId key = 0;
  std::variant<int64_t, double, std::string_view> value;
};

// A timeline event. Events come in no particular order, and a span comes whole.
struct Event {
  EventKind kind = EventKind::kSpan;
  Role role = Role::kNone;
  bool unfinished = false;  // a span that was still open, and is shown as ending when it was read
  int64_t time_ns = 0;
  int64_t duration_ns = 0;  // spans
  ThreadId thread = 0;
  IsolateId isolate = 0;
  StringId stream = 0;
  StringId name = 0;
  std::string_view text;  // a one-off name, where `name` is 0
  uint64_t async_id = 0;  // pairs async events of one process, stream and isolate, or a flow's ends
  double value = 0;       // counters
  std::span<const Argument> arguments;
  bool crosses_isolates = false;  // `async_id` is unique in its process, so any isolate may use it
};

}  // namespace isoprof
