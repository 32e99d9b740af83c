// Unmodified Node, Dart, Java and Python give their known answers from one command.
#include <gmock/gmock.h>

#include <csignal>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>

#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Runtime : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_BPF(); }

  Recorded Record(const Words& command, const Words& options = {},
                  const std::map<std::string, std::string>& env = {}) const {
    return Recorded(command, options, {.env = env, .folder = work.path()});
  }

  TempDir work;
};

double Shown(const std::string& what, double value) {
  std::cout << what << ": " << value << "\n";
  return value;
}

std::string Match(const std::string& text, const std::string& pattern) {
  std::smatch match;
  EXPECT_TRUE(std::regex_search(text, match, std::regex(pattern))) << pattern << " in " << text;
  return match[1];
}

void ExpectWholeAndNamed(const Recorded& run) {
  EXPECT_GE(Shown("share of whole stacks", 1 - run.folded.Share("[truncated]")), 0.99)
      << kStatistical << run.folded.With("[truncated]").Heaviest();
  const auto is_unnamed = [](const FoldedStack& stack) {
    return stack.frames.back() == "[unknown]" || Matches(stack.frames.back(), "*+0x*");
  };
  Shown("share of unnamed leaves", run.folded.Share(is_unnamed));
  EXPECT_LT(run.folded.With("hot*").Share(is_unnamed), 0.02) << kStatistical;
}

// Both isolates run the same loop, alpha three times as often as beta, and print what that took.
void ExpectHotIsolates(const Recorded& run) {
  const auto hot_s = [&](const char* isolate, const char* function) {
    return ReadReport(run.recording, {"--isolate", isolate, "-n0"}).Sum(function).total_s;
  };
  const auto true_ms = [&](const std::string& isolate) {
    return std::stod(Match(run.outcome.out, isolate + ".*hotCpuMs\"?:([0-9]+)"));
  };
  const double truth = Shown("by their CPU clocks", true_ms("alpha") / true_ms("beta"));
  EXPECT_NEAR(Shown("alpha : beta", hot_s("alpha", "hotAlpha") / hot_s("beta", "hotBeta")), truth,
              0.1 * truth)
      << kStatistical;
  const Timeline timeline = ReadTimeline(run.recording);
  EXPECT_THAT(Distinct(timeline.SamplesIn("hotAlpha"), &Placed::isolate), ElementsAre("alpha"));
  EXPECT_THAT(Distinct(timeline.SamplesIn("hotBeta"), &Placed::isolate), ElementsAre("beta"));
  EXPECT_GT(ReadReport(run.recording, {"--by", "vm-tag", "--isolate", "beta"}).Sum("GC").self_s,
            0.01)
      << kStatistical;
  ExpectWholeAndNamed(run);
}

TEST_F(Runtime, NodeWorkersComeOutByNameBehindAShell) {
  const Recorded run = Record({"sh", "-c", "env node \"$0\"", Workload("node_workers.js")}, {},
                              {{"NODE_OPTIONS", "--title=kept"}});
  ExpectHotIsolates(run);
  EXPECT_LT(run.folded.Share([](const FoldedStack& stack) {
    return stack.frames.back() == "[unknown]" || Matches(stack.frames.back(), "*+0x*");
  }),
            0.02)
      << kStatistical;
  EXPECT_THAT(run.outcome.err, HasSubstr("Node: added to NODE_OPTIONS"));
  EXPECT_EQ(Match(run.outcome.out, "\"comm\":\"([a-z]*)\""), "kept");
  EXPECT_THAT(ReadReport(run.recording, {"--by", "line"}).rows.at(0).name,
              HasSubstr("node_workers.js:7"));
  EXPECT_GT(
      ReadReport(run.recording, {"--by", "vm-tag", "--isolate", "main"}).Sum("Compile").self_s, 0)
      << kStatistical;
  const Timeline timeline = ReadTimeline(run.recording);
  EXPECT_TRUE(Distinct(timeline.Events("MinorGC"), &Placed::isolate).contains("beta"));
  EXPECT_TRUE(std::any_of(
      timeline.samples.begin(), timeline.samples.end(),
      [](const NamedSample& sample) { return sample.isolate.empty() && sample.vm_tag == "GC"; }));
  EXPECT_THAT(work.List(), IsEmpty());
  EXPECT_FALSE(Exists("/tmp/perf-" + Match(run.outcome.out, "\"task\":\"([0-9]+)/") + ".map"));
}

TEST_F(Runtime, NodeInWallModeShowsWhereItBlocks) {
  const Recorded run = Record({"node", Workload("node_workers.js")}, {"--mode", "wall"});
  double blocked_s = 0;
  for (const NamedSample& sample : ReadTimeline(run.recording).SamplesIn("block")) {
    if (sample.state != ThreadState::kBlocked) continue;
    blocked_s += sample.stack.seconds;
    EXPECT_EQ(sample.isolate, "beta");
    EXPECT_TRUE(sample.stack.Has("start_thread") && sample.stack.HasCalls({"runIsolate", "block"}));
  }
  EXPECT_NEAR(Shown("seconds in block", blocked_s), 1, 0.1) << kStatistical;
  EXPECT_GT(ReadReport(run.recording, {"--by", "isolate"}).Sum("main").idle_s, 1);
}

TEST_F(Runtime, NodeCodeThatIsReplacedKeepsItsOwnName) {
  // With both logs, as isoprof asks for them, and with only the jitdump, which V8 writes late.
  for (const Words& flags :
       {Words{"--", "node"}, Words{"--no-runtime-flags", "--", "node", "--perf-prof"}}) {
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

TEST_F(Runtime, NodeThatIsTerminatedOrAttachedToStillGivesATrace) {
  const std::string script =
      "function spin() { for (let i = 0; i < 1e6; i++); } for (const end = Date.now() + "
      "process.argv[1] * 1000; Date.now() < end;) spin(); process.kill(process.pid)";
  const Outcome killed =
      RunCommand({Isoprof(), "record", "-o", "a.json", "--", "node", "-e", script, "0.5"},
                 {.folder = work.path()});
  EXPECT_EQ(killed.code, 128 + SIGTERM);
  MustRun({"node", "-e", "JSON.parse(fs.readFileSync('a.json'))"}, {.folder = work.path()});
  EXPECT_THAT(ReadFile(work / "a.json"), HasSubstr("\"spin\""));
  EXPECT_THAT(work.List(), ElementsAre("a.json"));

  const Process plain({"node", "-e", script, "100"});
  WaitForCpu(plain.pid(), 0.3);
  Attached attached(plain);
  EXPECT_THAT(attached.Stop().err, HasSubstr("JavaScript functions have no names"));
  EXPECT_GT(ReadReport(attached.recording, {"-n0"}).Sum("node::Start").total_s, 0);
}

TEST_F(Runtime, NodeKeepsTheFilesThatTheUserAskedFor) {
  Record({"node", "--perf-prof", "--trace-event-categories", "v8", "-e", "1"});
  const Words names = work.List();
  EXPECT_THAT(names, testing::Contains(testing::StartsWith("jit-")));
  EXPECT_THAT(names, testing::Contains("node_trace.1.log"));
}

TEST_F(Runtime, NodeKeepsALogThatAScriptAskedFor) {
  Record({"sh", "-c", "node --prof -e 1"});
  EXPECT_THAT(work.List(), ElementsAre(testing::EndsWith("-v8.log")));
}

TEST_F(Runtime, NodePrintsNothingMoreInAFolderThatItCannotWrite) {
  for (const Words& node : {Words{"node"}, Words{"env", "node"}}) {
    EXPECT_EQ(Recorded(node + Words{"-p", "6 * 7"}, {}, {.folder = "/proc"}).outcome.out, "42\n");
  }
}

TEST_F(Runtime, NodeModulesKeepTheirPathsAndASynchronousChildIsNoIdling) {
  WriteFile(work / "my app.mjs",
            "import { execSync } from 'child_process';\nfunction wait() { execSync('sleep 0.5'); "
            "}\nwait();\n");
  const Recorded run = Record({"node", "my app.mjs"}, {"--mode", "wall"});
  EXPECT_GT(ReadReport(run.recording, {"--by", "line", "-n0"}).Sum("*/my app.mjs:2").total_s, 0.45)
      << kStatistical;
  const ReportRow isolate = ReadReport(run.recording, {"--by", "isolate"}).Sum("main");
  EXPECT_GT(isolate.self_s, 0);
  EXPECT_LT(isolate.idle_s, 0.25) << kStatistical;
}

TEST_F(Runtime, ANodeThatRefusesTheFlagsRunsWithout) {
  WriteFile(
      work / "node",
      "#!/bin/sh\n[ -z \"$NODE_OPTIONS\" ] || exit 9\nunset NODE_OPTIONS\nexec node \"$@\"\n");
  MustRun({"chmod", "+x", work / "node"});
  const Recorded run = Record({work / "node", "-p", "6 * 7"});
  EXPECT_EQ(run.outcome.out, "42\n");
  EXPECT_THAT(run.outcome.err, HasSubstr("this version refused"));
}

void ExpectDart(const Recorded& run) {
  ExpectHotIsolates(run);
  EXPECT_THAT(run.outcome.err, HasSubstr("Dart: added"));
  EXPECT_GT(ReadReport(run.recording, {"--by", "isolate"}).Sum("beta").idle_s, 0.9);
  EXPECT_FALSE(Exists("/tmp/perf-" + Match(run.outcome.out, "pid=([0-9]+)") + ".map"));
}

TEST_F(Runtime, DartJit) {
  const Recorded run = Record({"dart", Workload("dart_isolates.dart")});
  ExpectDart(run);
  EXPECT_GT(run.folded.With("hotAlpha").Share("dart::MessageHandler::HandleMessages"), 0.99)
      << kStatistical;
}

TEST_F(Runtime, DartSnapshot) {
  MustRun(
      {"dart", "compile", "aot-snapshot", Workload("dart_isolates.dart"), "-o", work / "app.aot"});
  ExpectDart(Record({"dartaotruntime", work / "app.aot"}));
}

TEST_F(Runtime, DartExecutable) {
  // Its own tools run under isoprof unharmed.
  Record({"dart", "compile", "exe", Workload("dart_isolates.dart"), "-o", work / "app"});
  ExpectDart(Record({"env", work / "app"}));
}

TEST_F(Runtime, NodeNamesakesAreTwoRowsAndWebAssemblysTiersAreOne) {
  // The module exports `spin`, which counts its argument down.
  WriteFile(
      work / "a.js",
      R"(const bytes = Buffer.from('0061736d0100000001050160017f0003020100070801047370696e00000a10010e000340200041016b22000d000b0b', 'hex');
const {spin} = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
const run = (...jobs) => { for (let i = 0; i < 30; i++) for (const job of jobs) job(2e7); };
run(n => { while (n > 0) n -= 1; }, n => { while (n > 0) n -= 2; }, spin);)");
  const Recorded run = Record({"node", "a.js"});
  for (const char* name : {"(anonymous) (a.js:4:5)", "(anonymous) (a.js:4:37)", "wasm-function[0]"})
    EXPECT_GT(run.folded.Share(name), 0.03) << kStatistical << name << run.folded.Heaviest();
  const auto has_stale_caller = [](const FoldedStack& stack) {
    return stack.Count("(anonymous) (a.js:4:*") > 1 ||
           stack.HasCalls({"Builtins_CEntry*", "wasm-function[0]"});
  };
  EXPECT_EQ(run.folded.Share(has_stale_caller), 0);
  EXPECT_EQ(run.folded.Share("*-liftoff") + run.folded.Share("*-turbofan"), 0);
}

// Its trampolines keep no frame pointer, and it writes the end of its jitdump when it exits.
TEST_F(Runtime, PythonWithItsOwnLogsHasItsCallers) {
  WriteFile(work / "a.py", R"(import os
def inner(): return sum(i * i for i in range(10_000_000))
def outer(): return inner()
print("pid", os.getpid(), outer()))");
  for (const char* log : {"perf", "perf_jit"}) {
    const Recorded run = Record({"python3.13", "-X", log, "a.py"});
    const std::string pid = Match(run.outcome.out, "pid ([0-9]+)");
    for (const std::string& path : {"/tmp/perf-" + pid + ".map", "/tmp/jit-" + pid + ".dump"})
      std::remove(path.c_str());
    EXPECT_GT(run.folded.With("_start").With("*outer*").With("*inner*").Seconds(),
              0.85 * run.folded.Seconds())
        << kStatistical << log << run.folded.Heaviest();
  }
}

TEST_F(Runtime, JavaMethodsComeOutByNameInWholeStacks) {
  const Recorded run = Record({"java", Workload("TwoThreads.java")});
  const Folded alpha = run.folded.With("TwoThreads.*");
  EXPECT_GT(ReadReport(run.recording, {"--thread", "alpha", "-n0"}).Sum("TwoThreads.*").self_s,
            0.9 * ReadReport(run.recording, {"--by", "thread"}).Sum("alpha").self_s)
      << kStatistical;
  EXPECT_GE(Shown("share of whole stacks", alpha.Share("start_thread")), 0.99)
      << kStatistical << alpha.Heaviest();
  EXPECT_THAT(run.outcome.err, Not(HasSubstr("no names")));
}

}  // namespace
}  // namespace isoprof::test
