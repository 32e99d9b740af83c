// The adapter for Dart: the JIT, AOT snapshots and compiled executables.
#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/units.h"
#include "runtimes/adapter.h"
#include "runtimes/dart/dart_files.h"

namespace isoprof {
namespace {

// Only compiled executables read it. It is split at commas.
constexpr char kDartVariable[] = "DART_VM_OPTIONS";
constexpr char kLenientFlag[] = "--ignore-unrecognized-flags";
// The VM looks for each stream's name anywhere in the list.
constexpr char kStreamsFlag[] = "--timeline_streams=Isolate+GC+Dart";
constexpr char kDartMapFlag[] = "--generate-perf-events-symbols";

struct DartAdditions {
  std::string said;
  std::string trace;
  bool map = false;
};

// "*dart.async_::__run@5048458": a mark for optimized code, the library, the class or "::", the
// function, and a key for each private name.
std::string NameDartCode(std::string_view logged) {
  if (logged.starts_with('*')) logged.remove_prefix(1);
  if (logged.starts_with("::_")) logged.remove_prefix(3);
  std::string name;
  while (!logged.empty()) {
    const size_t key =
        logged[0] == '@' ? std::min(logged.find_first_not_of("0123456789", 1), logged.size()) : 0;
    const bool top_level = logged.starts_with("_::_");
    if (key <= 1) name += top_level ? '.' : logged[0];
    logged.remove_prefix(top_level ? 4 : std::max<size_t>(key, 1));
  }
  return name;
}

class DartReader final : public Adapter {
 public:
  DartReader(VmHost& host, const DartAdditions& added) : Adapter(host), added_(added) {}

  std::optional<NamedFrame> NameLoggedCode(std::string_view logged) override {
    return NamedFrame{NameDartCode(logged)};
  }
  void OnStackInGeneratedCode(const Capture&) override { has_jit_code_ = true; }

  void Finish() override {
    if (!added_.trace.empty())
      MergeOwnTrace(added_.trace, [&](const TraceEvent& event) { return OnTraceEvent(event); });
    for (const auto& [id, life] : isolates_) {
      AddIdleTime(life.isolate, life.begin_ns, life.end_ns,
                  std::max<int64_t>(life.end_ns - life.begin_ns - life.busy_ns, 0));
    }
    if (is_cut_)
      Note(
          "Dart: the timeline lacks its end, so the last samples may be in no isolate, or a wrong "
          "one");
    const bool is_vm = has_jit_code_ || !isolates_.empty();
    if (!added_.said.empty() && is_vm)
      Note("Dart: added " + std::string(kLenientFlag) + " " + std::string(Trim(added_.said)) +
           kHowToTurnOff);
    if (has_jit_code_ && !host().HasLoggedCode()) {
      Note(std::string("Dart: JIT code has no names. To get them, start it with `isoprof "
                       "record -- dart ...`, or with ") +
           kDartMapFlag);
    }
    // The launcher lives only for a moment.
    if (isolates_.empty() && (!host().is_new() || end_ns() - host().begin_ns() > kSecond)) {
      Note(
          "Dart: isolates and the timeline are known only for one VM or executable, which isoprof "
          "launches and records into one file, and which leaves the timeline flags to it; behind a "
          "script, that takes --runtime-flags");
    }
    if (added_.map && host().is_new() && is_vm) RemoveLater(PerfMapPath(host().local_pid()));
  }

 private:
  struct Life {
    RuntimeIsolate isolate;
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
    int64_t busy_ns = 0;
  };

  // Returns whether the event goes into the recording.
  bool OnTraceEvent(const TraceEvent& event) {
    // The file is that of the last process to write it, and `dart` execs its VM.
    if (event.pid != host().local_pid() || event.time_ns < host().begin_ns() ||
        event.time_ns > end_ns())
      return false;
    if (event.is_metadata || event.kind != EventKind::kSpan) return true;
    // The VM buffers its timeline, so a collection that seems to go on has most likely ended.
    is_cut_ = is_cut_ || event.unfinished;
    if (event.unfinished && event.category == "GC") return false;
    const int64_t until_ns = event.unfinished ? end_ns() : event.time_ns + event.duration_ns;
    // An AOT runtime has no symbols to tell its collector by.
    if (event.category == "GC" && event.name != "UpdateGrowthLimit")
      AddTagRun(kGcTag, event.tid, event.time_ns, until_ns);
    if (event.name == "HandleMessage" || event.name == "InitializeIsolate")
      AddMessage(event, until_ns);
    return true;
  }

  // A span's name for its isolate comes with its end, which a killed VM never writes.
  void AddMessage(const TraceEvent& event, int64_t end_ns) {
    const std::string id(event.Text("isolateId"));
    const std::string name(event.Text("isolateName"));
    if (id.empty()) return;
    Life& life =
        isolates_
            .try_emplace(id, Life{{isolates_.size() + 1, name.empty() ? id : name}, event.time_ns})
            .first->second;
    life.end_ns = std::max(life.end_ns, end_ns);
    life.busy_ns += end_ns - event.time_ns;
    AddRun(life.isolate, event.tid, event.time_ns, end_ns);
  }

  const DartAdditions& added_;
  bool has_jit_code_ = false;
  bool is_cut_ = false;
  std::map<std::string, Life> isolates_;
};

// Whether `dart ARGUMENTS` runs a program, and not one of its tools, which refuse the VM's flags.
bool RunsProgram(const std::vector<std::string>& arguments) {
  const auto first = std::find_if(arguments.begin() + 1, arguments.end(),
                                  [](const std::string& word) { return !word.starts_with('-'); });
  return first != arguments.end() &&
         (*first == "run" || *first == "test" || first->ends_with(".dart") ||
          first->ends_with(".dill") || first->ends_with(".jit"));
}

class DartRuntime final : public Runtime {
 public:
  void Prepare(Launch& launch) override {
    const auto lacks = [&](std::string_view flag) { return !launch.Mentions(kDartVariable, flag); };
    std::vector<std::string> flags = {kLenientFlag};
    const std::string_view program = BaseName(launch.program());
    const bool is_jit =
        (program == "dart" || program == "dartvm") && RunsProgram(launch.arguments());
    const bool takes_arguments = is_jit || program == "dartaotruntime";
    const bool has_timeline =
        launch.timeline() == Timeline::kAskedFor ||
        (launch.timeline() == Timeline::kIfHarmless &&
         (takes_arguments || launch.adds_all() || IsDartExecutable(launch.program())));
    if (lacks("--timeline") && has_timeline && !launch.Folder().empty()) {
      added_.trace = launch.Folder() + "/dart.json";
      flags.insert(flags.end(), {kStreamsFlag, "--timeline_recorder=file:" + added_.trace});
      added_.said = std::string(kStreamsFlag) + " --timeline_recorder=file";
    }
    // An AOT runtime does not start with this one.
    added_.map = is_jit && lacks("--generate-perf") && lacks("--generate_perf");
    if (added_.map) {
      flags.emplace_back(kDartMapFlag);
      added_.said.append(" ").append(kDartMapFlag);
    }
    if (flags.size() == 1) return;
    if (takes_arguments) {
      launch.arguments().insert(launch.arguments().begin() + 1, flags.begin(), flags.end());
      return;
    }
    std::string value = launch.Variable(kDartVariable);
    for (const std::string& flag : flags) value.append(value.empty() ? "" : ",").append(flag);
    launch.SetVariable(kDartVariable, value);
  }

  bool Claim(const RuntimeFile& file, std::unique_ptr<Binary>& binary) const override {
    return OpenDartFile(file, binary);
  }

  std::vector<Finding> Examine(const RuntimeFacts*, const FileView&, uint32_t) const override {
    return {{Finding::Level::kLimit,
             "Dart: names for compiled code, but none for JIT code without "
             "a perf map, and no isolates",
             "launch it with `isoprof record -- dart ...`"}};
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override {
    return std::make_unique<DartReader>(host, added_);
  }

  std::string_view TagOf(std::string_view function) const override {
    if (StartsWithAny(function, {"dart::Heap::Collect", "dart::ScavengerTask::",
                                 "dart::ParallelMarkTask::", "dart::ConcurrentMarkTask::",
                                 "dart::ConcurrentSweeperTask::", "dart::CompactorTask::"}))
      return kGcTag;
    return StartsWithAny(function, {"dart::CompileFunctionHelper", "dart::Compiler::Compile"})
               ? kCompileTag
               : "";
  }

 private:
  DartAdditions added_;
};

}  // namespace

std::unique_ptr<Runtime> MakeDartRuntime() { return std::make_unique<DartRuntime>(); }

}  // namespace isoprof
