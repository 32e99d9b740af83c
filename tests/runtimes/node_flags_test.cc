// What isoprof adds to a command for Node, and that a program cannot trip over it.
#include <csignal>
#include <sstream>

#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr char kPrintsAdditions[] =
    "console.log(JSON.stringify([process.execArgv, process.env.NODE_OPTIONS, "
    "process.env.JAVA_TOOL_OPTIONS, process.env.DART_VM_OPTIONS, "
    "Object.keys(require.cache).length, "
    "require('v8').cachedDataVersionTag(), require('fs').readdirSync('.')]))";

TEST_F(Runtime, NodeSeesNothingOfTheRecording) {
  WriteFile(work / "a.js", kPrintsAdditions);
  for (const Words& node : {Words{"node", "--no-warnings"}, Words{"env", "node"}}) {
    const Words command = node + Words{"a.js"};
    EXPECT_EQ(Record(command).outcome.out, MustRun(command, {.folder = work.path()}).out);
    EXPECT_THAT(work.List(), ElementsAre("a.js"));
  }
}

TEST_F(Runtime, NodePassesItsArgumentsOnToWorkersAndChildren) {
  WriteFile(work / "a.js", R"(const { Worker, isMainThread } = require('worker_threads');
if (!isMainThread || process.send) {
  require('fs').writeSync(1, `[${process.execArgv}]`);
  process.exit();
}
new Worker(__filename, { execArgv: process.execArgv }).on('exit', () =>
  new Worker(__filename).on('exit', () => require('child_process').fork(__filename)));)");
  EXPECT_EQ(Record({"node", "a.js"}).outcome.out, "[][][]");
}

TEST_F(Runtime, NodeThatGivesUpRootEndsAndHasItsTimeline) {
  REQUIRE_ROOT();
  const Outcome alone = RunCommand({"node", "-e", "process.setgid(65534)"});
  if (alone.err.find("setgid() disabled") != std::string::npos)
    GTEST_SKIP() << "this build of Node changes no user, since it may use io_uring";
  const Recorded run = Record({"node", "-e", R"(process.setgid(65534); process.setuid(65534);
new worker_threads.Worker('console.time("late"); console.timeEnd("late")', { eval: true }))"});
  EXPECT_THAT(run.outcome.out, HasSubstr("late: "));
  EXPECT_THAT(ReadTimeline(run.recording).Events("time::late"), Not(IsEmpty()));
}

TEST_F(Runtime, NodeHandsNoFlagToItsTests) {
  WriteFile(work / "a.test.js", "console.log('has', process.execArgv.join().includes('isoprof'))");
  EXPECT_THAT(Record({"node", "--test"}).outcome.out, HasSubstr("has false"));
}

TEST_F(Runtime, NodeSaysSoIfItsTimelineWasCostly) {
  const std::string script = "let n = 5e4; (function turn() { if (n--) setImmediate(turn) })()";
  EXPECT_THAT(Record({"node", "-e", script}).outcome.err,
              HasSubstr("--streams none leaves it out"));
  EXPECT_THAT(Record({"node", "-e", "1"}).outcome.err, Not(HasSubstr("--streams none")));
}

TEST_F(Runtime, NodeHasATimelineByItselfOrIfOneIsAskedFor) {
  const Words timed = {"node", "-e", "console.time('load'); console.timeEnd('load')"};
  const auto has_events = [&](const Words& command, const Words& options, const char* said) {
    const Recorded run = Record(command, options);
    EXPECT_THAT(run.outcome.err, HasSubstr(said));
    return !ReadTimeline(run.recording).Events("time::load").empty();
  };
  EXPECT_TRUE(has_events(timed, {}, "Node: added --trace-event-categories"));
  EXPECT_FALSE(has_events(timed, {"--no-runtime-flags"}, ""));
  EXPECT_FALSE(has_events(timed, {"--streams", "none"}, ""));
  const Words scripted = Words{"env"} + timed;
  EXPECT_FALSE(has_events(scripted, {}, "a trace output or --streams all adds"));
  EXPECT_TRUE(has_events(scripted, {"--streams", "all"}, "added to NODE_OPTIONS: --trace-event"));
  EXPECT_TRUE(has_events(scripted, {"-o", "a.pftrace"}, "added to NODE_OPTIONS: --trace-event"));
  EXPECT_TRUE(has_events(scripted, {"--runtime-flags"}, "added to NODE_OPTIONS: --perf-prof"));
}

TEST_F(Runtime, NodeWithCodeLogsHasEachFrameOnceAndLeavesNoFile) {
  const Recorded run =
      Record({"sh", "-c", "echo pid $$; exec node \"$0\"", Workload("node_inlined.js")},
             {"--runtime-flags"}, {{"NODE_OPTIONS", "--title=kept"}});
  EXPECT_GT(run.folded.With("both").Seconds(), 0.3) << kStatistical;
  EXPECT_EQ(run.folded.Share([](const FoldedStack& stack) { return stack.Count("both") > 1; }), 0);
  EXPECT_THAT(work.List(), IsEmpty());
  EXPECT_FALSE(Exists("/tmp/perf-" + Match(run.outcome.out, "pid ([0-9]+)") + ".map"));
}

TEST_F(Runtime, NodeThatIsTerminatedStillGivesATrace) {
  const std::string script =
      "function spin() { for (let i = 0; i < 1e6; i++); } for (const end = Date.now() + 500; "
      "Date.now() < end;) spin(); process.kill(process.pid)";
  const Outcome killed = RunCommand(
      {Isoprof(), "record", "-o", "a.json", "--", "node", "-e", script}, {.folder = work.path()});
  EXPECT_EQ(killed.code, 128 + SIGTERM);
  MustRun({"node", "-e", "JSON.parse(fs.readFileSync('a.json'))"}, {.folder = work.path()});
  EXPECT_THAT(ReadFile(work / "a.json"), HasSubstr("\"spin\""));
  EXPECT_THAT(work.List(), ElementsAre("a.json"));
}

TEST_F(Runtime, NodeKeepsTheFilesThatTheUserAskedFor) {
  Record({"node", "--perf-prof", "--trace-event-categories", "v8", "-e", "1"}, {"--runtime-flags"});
  const Words names = work.List();
  EXPECT_THAT(names, testing::Contains(testing::StartsWith("jit-")));
  EXPECT_THAT(names, testing::Contains("node_trace.1.log"));
}

TEST_F(Runtime, NodeKeepsALogThatAScriptAskedFor) {
  Record({"sh", "-c", "node --prof -e 1"}, {"--runtime-flags"});
  EXPECT_THAT(work.List(), ElementsAre(testing::EndsWith("-v8.log")));
}

TEST_F(Runtime, NodePrintsNothingMoreInAFolderThatItCannotWrite) {
  for (const Words& node : {Words{"node"}, Words{"env", "node"}}) {
    EXPECT_EQ(
        Recorded(node + Words{"-p", "6 * 7"}, {"--runtime-flags"}, {.folder = "/proc"}).outcome.out,
        "42\n");
  }
}

TEST_F(Runtime, ANodeThatRefusesTheFlagsRunsWithout) {
  WriteFile(
      work / "node",
      "#!/bin/sh\n[ -z \"$NODE_OPTIONS\" ] || exit 9\nunset NODE_OPTIONS\nexec node \"$@\"\n");
  MustRun({"chmod", "+x", work / "node"});
  const Recorded run = Record({work / "node", "-p", "6 * 7"}, {"--runtime-flags"});
  EXPECT_EQ(run.outcome.out, "42\n");
  EXPECT_THAT(run.outcome.err, HasSubstr("this version refused"));
}

// The stage installs a Node 18.
class UnknownNode : public Runtime {
 protected:
  const std::string node = getenv("ISOPROF_OLD_NODE") ? getenv("ISOPROF_OLD_NODE") : "node18";
};

TEST_F(UnknownNode, IsNamedAndKeepsItsNativeFrames) {
  const Process target({node, Workload("node_inlined.js"), "100"});
  WaitForCpu(target.pid(), 0.3);
  Attached attached(target);
  WaitForCpu(target.pid(), 0.3);
  EXPECT_THAT(attached.Stop().err,
              testing::ContainsRegex("Node 18[0-9.]+ .V8 10.2.* cannot be read"));
  const Report report = ReadReport(attached.recording, {"-n0"});
  EXPECT_GT(report.Sum("node::Start").total_s, 0);
  EXPECT_EQ(report.Sum("both").total_s, 0);
  EXPECT_THAT(MustRun({Isoprof(), "doctor", "-p", std::to_string(target.pid())}).out,
              HasSubstr("cannot be read"));
}

TEST_F(UnknownNode, IsNamedByItsLogsIfItIsTheCommand) {
  // With both logs, as isoprof asks for them, and with only the jitdump, which V8 writes late.
  for (const Words& flags :
       {Words{"--", node}, Words{"--no-runtime-flags", "--", node, "--perf-prof"}}) {
    const std::string recording = work / "churn.isoprof";
    std::istringstream phases(MustRun(Words{Isoprof(), "record", "-o", recording} + flags +
                                          Words{"--expose-gc", Workload("node_code_churn.js")},
                                      {.folder = work.path()})
                                  .out);
    const std::vector<NamedSample> samples = ReadTimeline(recording).SamplesIn("phase*");
    std::map<int64_t, std::pair<int64_t, int>> phase_by_end;
    int phase = 0;
    for (int64_t begin_ns = 0, end_ns = 0; phases >> phase >> begin_ns >> end_ns;)
      phase_by_end[end_ns] = {begin_ns, phase};
    for (const NamedSample& sample : samples) {
      const auto then = phase_by_end.lower_bound(sample.time_ns);
      phase = then != phase_by_end.end() && then->second.first <= sample.time_ns
                  ? then->second.second
                  : -1;
      EXPECT_EQ(sample.stack.Count("phase" + std::to_string(phase) + "_f*"),
                sample.stack.Count("phase*"))
          << "in phase " << phase << ": " << testing::PrintToString(sample.stack.frames);
    }
    EXPECT_GT(Shown("samples in a phase's functions", samples.size()), 500) << kStatistical;
  }
}

}  // namespace
}  // namespace isoprof::test
