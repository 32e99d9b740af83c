#include "runtimes/v8/node_launch.h"

#include <algorithm>

#include "base/text.h"
#include "runtimes/launch.h"
#include "runtimes/v8/layout.h"

namespace isoprof::v8 {
namespace {

constexpr char kVariable[] = "NODE_OPTIONS";
// The jitdump has times and lines, but V8 holds back up to 2 MB of it. The map is written at once.
constexpr char kJitdumpFlag[] = "--perf-prof";
constexpr char kMapFlag[] = "--perf-basic-prof";
constexpr char kFramesFlag[] = "--interpreted-frames-native-stack";
constexpr char kTraceFlag[] =
    "--trace-event-categories=v8,node.environment,node.console,node.perf.usertiming";

// A Worker that is given the trace flags throws, and a forked child would be traced too. So this
// takes isoprof's three arguments out of the list that programs pass on. Workers run it as well.
//
// Node hangs at its exit if it cannot open its trace, and root may become any user. So root makes
// the files beforehand. Each takes half a million events.
constexpr char kHidingScript[] = R"(
const at = process.execArgv.indexOf('--require=' + __filename);
if (at >= 2) process.execArgv.splice(at - 2, 3);
delete require.cache[__filename];
if (at >= 2 && process.geteuid() === 0) {
  const fs = require('fs');
  fs.chmodSync(__dirname, 0o711);
  fs.chmodSync(__filename, 0o644);
  for (let rotation = 1; rotation <= 64; rotation++) {
    const trace = `${__dirname}/node-${process.pid}-${rotation}.json`;
    fs.appendFileSync(trace, '');
    fs.chmodSync(trace, 0o622);
  }
}
)";

bool Lacks(const Launch& launch, std::string_view flag) {
  return !launch.Mentions(kVariable, flag);
}

bool CanTrace(Launch& launch) {
  return launch.timeline() != Timeline::kNever && Lacks(launch, "--trace-event") &&
         !launch.Folder().empty();
}

std::string PatternFlag(Launch& launch) {
  return "--trace-event-file-pattern=" + launch.Folder() + "/node-${pid}-${rotation}.json";
}

NodeAdditions AddTraceArguments(Launch& launch) {
  // Node would refuse to load the script, or would keep it in its snapshot.
  if (!CanTrace(launch) || !Lacks(launch, "permission") || !Lacks(launch, "-policy") ||
      !Lacks(launch, "snapshot"))
    return {};
  // The test runner would hand the flags to its children, whatever the list says.
  if (std::ranges::count(launch.arguments(), "--test") != 0) return {};
  const std::string script = launch.AddFile("hide.cjs", kHidingScript);
  if (script.empty()) return {};
  launch.arguments().insert(launch.arguments().begin() + 1,
                            {kTraceFlag, PatternFlag(launch), "--require=" + script});
  return {"added " + std::string(kTraceFlag) + " for the timeline" + kHowToTurnOff,
          launch.Folder()};
}

NodeAdditions AddToVariable(Launch& launch, bool with_logs) {
  NodeAdditions added{.jitdump = with_logs && Lacks(launch, kJitdumpFlag),
                      .map = with_logs && Lacks(launch, kMapFlag)};
  const bool is_read_only = added.jitdump && !launch.CanWriteWorkingFolder();
  // V8 prints its log if it cannot create the file, and only an argument can send that elsewhere.
  const bool redirects = is_read_only && added.map;
  std::string remark;
  if (redirects && (BaseName(launch.program()) != "node" || launch.Folder().empty())) {
    added = {};
    remark = "; no code logs, since V8 would print its log in a folder that it cannot write to";
  }
  // Node 26 aborts if it cannot create the jitdump.
  if (is_read_only) added.jitdump = false;
  std::string flags;
  if (added.jitdump) flags.append(" ").append(kJitdumpFlag);
  if (added.map) flags.append(" ").append(kMapFlag);
  if (with_logs && Lacks(launch, kFramesFlag)) flags.append(" ").append(kFramesFlag);
  std::string hidden;
  if (CanTrace(launch)) {
    added.trace_folder = launch.Folder();
    flags.append(" ").append(kTraceFlag);
    hidden = " " + PatternFlag(launch);
  }
  if (flags.empty()) return {};
  // Node checks its options before it prints its version, and then writes no file.
  const std::string node = launch.FindRuntime("node");
  if (!node.empty() && !launch.Accepts({node, "--version"}, {{kVariable, flags + hidden}}))
    return {"this version refused" + flags + ", so it ran without"};
  if (redirects && added.map) {
    launch.arguments().insert(
        launch.arguments().begin() + 1,
        {"--logfile=" + launch.Folder() + "/v8.log", "--no-logfile-per-isolate"});
  }
  // The user's own come last, and so prevail.
  launch.SetVariable(kVariable,
                     std::string(Trim(flags + hidden + " " + launch.Variable(kVariable))));
  added.said = "added to " + std::string(kVariable) + ":" + flags + kHowToTurnOff + remark;
  return added;
}

}  // namespace

NodeAdditions PrepareNode(Launch& launch) {
  if (launch.adds_all()) return AddToVariable(launch, true);
  const std::string_view program = BaseName(launch.program());
  if (program == "node" || program == "nodejs") {
    std::string pattern;
    for (const int major : ReadableNodes())
      pattern += (pattern.empty() ? "v" : "|v") + std::to_string(major) + ".*";
    return launch.Accepts({launch.program(), "--version"}, {{kVariable, ""}}, pattern)
               ? AddTraceArguments(launch)
               : AddToVariable(launch, true);
  }
  if (launch.timeline() == Timeline::kAskedFor) return AddToVariable(launch, false);
  if (launch.timeline() == Timeline::kNever) return {};
  return {
      "nothing was added, so there is no timeline; a trace output or --streams all adds trace "
      "flags to " +
      std::string(kVariable)};
}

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

}  // namespace isoprof::v8
