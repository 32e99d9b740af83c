// The adapter for Node.js.
#include <algorithm>
#include <map>

#include "base/text.h"
#include "runtimes/adapter.h"
#include "runtimes/v8/code_names.h"

namespace isoprof {
namespace {

constexpr char kVariable[] = "NODE_OPTIONS";
// The jitdump has times and lines, but V8 holds back up to 2 MB of it. The map is written at once.
constexpr char kJitdumpFlag[] = "--perf-prof";
constexpr char kMapFlag[] = "--perf-basic-prof";
constexpr char kFramesFlag[] = "--interpreted-frames-native-stack";
constexpr char kTraceFlag[] =
    "--trace-event-categories=v8,node.environment,node.console,node.perf.usertiming";

// What was added for a launched command.
struct NodeAdditions {
  std::string flags;
  std::string refused;  // flags that its Node did not take
  std::string trace_folder;
  bool jitdump = false;
  bool map = false;
  bool folder_is_read_only = false;
};

// Removes what V8 leaves in the working folder. It runs in an errand.
void RemoveLogs(const FileView& files, const std::string& folder, const std::string& pid,
                bool has_jitdump) {
  // A script may have given --prof or a --log flag, whose lines are of other kinds.
  const auto holds_nothing_asked_for = [&](const std::string& log) {
    std::string start(64 << 10, '\0');
    const Result<File> file = files.OpenLog(log, 0);
    if (!file.ok() || !file->ReadAt(0, start).ok()) return false;
    const auto lines = Split(std::string_view(start).substr(0, start.rfind('\n') + 1), "\n");
    return std::all_of(lines.begin(), lines.end(), [](std::string_view line) {
      return StartsWithAny(line, {"v8-", "new,", "delete,", "heap-"});
    });
  };
  if (has_jitdump) files.Remove(folder + "jit-" + pid + ".dump");
  for (const std::string& name : files.List(folder)) {
    if (name.starts_with("isolate-0x") && name.ends_with("-" + pid + "-v8.log") &&
        holds_nothing_asked_for(folder + name))
      files.Remove(folder + name);
  }
}

class NodeReader final : public Adapter {
 public:
  NodeReader(VmHost& host, const NodeAdditions& added)
      : Adapter(host),
        added_(added),
        pid_(std::to_string(host.local_pid())),
        working_folder_(host.files().Post([pid = host.pid()](const TargetFiles::View& view) {
          return view->WorkingFolderOf(pid);
        })) {}

  std::optional<NamedFrame> NameLoggedCode(std::string_view logged) override {
    return NameV8Code(logged);
  }

  // As soon as the code logs have it open, or a tool such as `npm pack` would find it among the
  // user's files.
  void OnMapping(const Mapping& mapping) override {
    if (added_.jitdump && host().is_new() && IsJitdumpPath(mapping.path)) RemoveLater(mapping.path);
  }

  void OnStackInGeneratedCode(const Capture& capture) override {
    isolates_.try_emplace(host().LocalTidOf(capture.header.tid));
  }

  int64_t Checkpoint(int64_t now_ns, int64_t horizon_ns) override {
    Adapter::Checkpoint(now_ns, horizon_ns);
    AddRuns();
    std::erase_if(isolates_, [&](const auto& isolate) { return !host().HasThread(isolate.first); });
    return now_ns;
  }

  void Finish() override {
    if (!added_.trace_folder.empty()) MergeTraces();
    AddRuns();
    Explain(std::any_of(isolates_.begin(), isolates_.end(),
                        [](const auto& isolate) { return isolate.second.empty(); }));
    if (host().is_new()) RemoveFiles();
  }

 private:
  void MergeTraces() {
    for (const std::string& name : host().files().last_view()->List(added_.trace_folder)) {
      if (!name.starts_with("node-" + pid_ + "-")) continue;
      MergeOwnTrace(added_.trace_folder + "/" + name,
                    [&](const TraceEvent& event) { return LearnWorkerName(event), true; });
    }
  }

  void LearnWorkerName(const TraceEvent& event) {
    const std::string_view name =
        event.is_metadata && event.name == "thread_name" ? event.Text("name") : "";
    // "[worker 1] NAME", or "[worker 1]" alone.
    const size_t bracket = name.find(']');
    if (name.starts_with("[worker ") && bracket != std::string_view::npos) {
      const std::string_view own = Trim(name.substr(bracket + 1));
      isolates_[event.tid] = own.empty() ? name.substr(1, bracket - 1) : own;
    }
  }

  void AddRuns() {
    isolates_[host().local_pid()] = "main";
    for (const auto& [tid, name] : isolates_) {
      AddRun({tid, name.empty() ? "worker on thread " + std::to_string(tid) : name}, tid,
             host().begin_ns(), end_ns());
    }
  }

  void Explain(bool has_unnamed) {
    if (!added_.flags.empty())
      Note("Node: added to " + std::string(kVariable) + ":" + added_.flags + kHowToTurnOff);
    if (!added_.refused.empty())
      Note("Node: this version refused" + added_.refused + ", so it ran without");
    if (added_.folder_is_read_only) {
      Note(
          "Node: JavaScript functions have no names, since V8 would print its log if it cannot "
          "write to the working folder; run the command in another");
    } else if (!host().HasLoggedCode() && !added_.map && !added_.jitdump) {
      Note(std::string("Node: JavaScript functions have no names. To get them, start it with "
                       "`isoprof record -- COMMAND`, or with ") +
           kJitdumpFlag + " " + kMapFlag + " " + kFramesFlag);
    }
    if (has_unnamed) {
      Note(
          "Node: workers' names and the timeline are known only for a launched command that exits "
          "by itself, leaves trace events to isoprof, and is recorded into one file");
    }
  }

  void RemoveFiles() {
    if (added_.map) RemoveLater(PerfMapPath(host().local_pid()));
    // Either flag makes V8 start a log for each isolate.
    const std::string* folder = working_folder_->result();
    if (!folder || folder->empty() || (!added_.jitdump && !added_.map)) return;
    host().files().Post([folder = *folder + "/", pid = pid_,
                         has_jitdump = added_.jitdump](const TargetFiles::View& view) {
      return RemoveLogs(*view, folder, pid, has_jitdump), true;
    });
  }

  const NodeAdditions& added_;
  const std::string pid_;
  const std::shared_ptr<Pending<std::string>> working_folder_;
  std::map<uint32_t, std::string> isolates_;  // by thread, since each keeps to one
};

class NodeRuntime final : public Runtime {
 public:
  void Prepare(Launch& launch) override {
    const auto lacks = [&](std::string_view flag) { return !launch.Mentions(kVariable, flag); };
    NodeAdditions added{.jitdump = lacks(kJitdumpFlag), .map = lacks(kMapFlag)};
    // V8 prints its log if it cannot create the file, and only an argument can send that elsewhere.
    const bool redirects = added.jitdump && added.map && !launch.CanWriteWorkingFolder();
    if (redirects && (BaseName(launch.program()) != "node" || launch.Folder().empty()))
      added = {.folder_is_read_only = true};
    if (added.jitdump) added.flags.append(" ").append(kJitdumpFlag);
    if (added.map) added.flags.append(" ").append(kMapFlag);
    if (lacks(kFramesFlag)) added.flags.append(" ").append(kFramesFlag);
    std::string hidden;
    if (lacks("--trace-event") && launch.wants_traces() && !launch.Folder().empty()) {
      added.trace_folder = launch.Folder();
      added.flags.append(" ").append(kTraceFlag);
      hidden =
          " --trace-event-file-pattern=" + added.trace_folder + "/node-${pid}-${rotation}.json";
    }
    // Node checks its options before it prints its version, and then writes no file.
    const std::string node = launch.FindRuntime("node");
    if (!node.empty() &&
        !launch.Accepts({node, "--version"}, {{kVariable, added.flags + hidden}})) {
      added_.refused = added.flags;
      return;
    }
    added_ = added;
    if (redirects && added.map)
      launch.arguments().insert(
          launch.arguments().begin() + 1,
          {"--logfile=" + launch.Folder() + "/v8.log", "--no-logfile-per-isolate"});
    // The user's own come last, and so prevail.
    launch.SetVariable(kVariable,
                       std::string(Trim(added.flags + hidden + " " + launch.Variable(kVariable))));
  }

  bool Claim(const RuntimeFile& file, std::unique_ptr<Binary>&) const override {
    const std::string_view name = BaseName(file.path);
    return name == "node" || name == "nodejs" || name.starts_with("libnode.so");
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override {
    return std::make_unique<NodeReader>(host, added_);
  }

  std::string_view TagOf(std::string_view function) const override {
    // The roots of each kind of work, on an isolate's own thread and on the helpers that all share.
    const std::initializer_list<std::string_view> collecting = {"Heap::CollectGarbage",
                                                                "Heap::PerformGarbageCollection",
                                                                "Heap::StartIncrementalMarking",
                                                                "IncrementalMarking::Advance",
                                                                "IncrementalMarking::Step",
                                                                "IncrementalMarkingJob::",
                                                                "ConcurrentMarking::",
                                                                "Scavenger",
                                                                "MarkCompactCollector::",
                                                                "MinorMark",
                                                                "YoungGenerationMarking",
                                                                "Sweeper::",
                                                                "ArrayBufferSweeper::",
                                                                "PageEvacuationJob",
                                                                "PointersUpdatingJob",
                                                                "ParallelClearingJob",
                                                                "Evacuator::",
                                                                "MemoryAllocator::Unmapper::"};
    const std::initializer_list<std::string_view> compiling = {
        "Compiler::",
        "OptimizingCompileDispatcher::",
        "OptimizedCompilationJob::",
        "BackgroundCompileTask::",
        "baseline::BaselineBatchCompiler::",
        "baseline::ConcurrentBaselineCompiler::",
        "maglev::MaglevConcurrentDispatcher::",
        "wasm::WasmCompilationUnit::"};
    constexpr std::string_view kInternal = "v8::internal::";
    if (function == "uv__io_poll") return kEventLoopTag;
    if (function == "Builtins_JSEntry" || function == "Builtins_JSRunMicrotasksEntry")
      return "JavaScript";
    if (!function.starts_with(kInternal)) return {};
    function.remove_prefix(kInternal.size());
    return StartsWithAny(function, collecting)  ? kGcTag
           : StartsWithAny(function, compiling) ? kCompileTag
                                                : "";
  }

 private:
  NodeAdditions added_;
};

}  // namespace

std::unique_ptr<Runtime> MakeNodeRuntime() { return std::make_unique<NodeRuntime>(); }

}  // namespace isoprof
