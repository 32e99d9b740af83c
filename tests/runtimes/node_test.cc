// An unmodified Node, with no flags of isoprof's, gives its known answers.
#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const Words kTiers = {"node", "--allow-natives-syntax",
                      "--baseline-batch-compilation-threshold=1000000000",
                      Workload("node_tiers.js")};

void ExpectTiers(const std::string& recording) {
  const Report functions = ReadReport(recording, {"-n0"});
  const Report lines = ReadReport(recording, {"--by", "line", "-n0"});
  for (const std::string tier : {"interpreted", "baseline", "optimized"}) {
    const double self_s = functions.Sum(tier).self_s;
    EXPECT_GT(self_s, 0.01) << kStatistical << tier;
    EXPECT_GT(Shown("share of the hot line, " + tier,
                    lines.Sum(LineOf("node_tiers.js", "hot: " + tier)).self_s / self_s),
              0.8)
        << kStatistical;
  }
  EXPECT_GT(lines.Sum(LineOf("node_tiers.js", "hot: native")).total_s,
            0.95 * functions.Sum("native").total_s)
      << kStatistical;
  size_t in_native_code = 0;
  size_t with_callers = 0;
  for (const NamedSample& sample : ReadTimeline(recording).SamplesIn("*PBKDF2*")) {
    ++in_native_code;
    with_callers += sample.stack.HasCalls({"interpreted", "baseline", "optimized", "native"}) &&
                    sample.stack.Has("node::Start") && sample.isolate == "main";
  }
  EXPECT_GT(in_native_code, 20) << kStatistical;
  EXPECT_GE(Shown("share of OpenSSL's time with its callers", 1.0 * with_callers / in_native_code),
            0.98)
      << kStatistical;
}

TEST_F(Runtime, NodeThatAlreadyRunsHasEveryTierWithItsLines) {
  const Process target(kTiers + Words{"100"});
  WaitForCpu(target.pid(), 0.5);
  Attached attached(target);
  WaitForCpu(target.pid(), 1.5);
  EXPECT_THAT(attached.Stop().err, Not(HasSubstr("cannot be read")));
  ExpectTiers(attached.recording);
  ExpectFewFlaws(FoldedOf(attached.recording));
  EXPECT_THAT(MustRun({Isoprof(), "doctor", "-p", std::to_string(target.pid())}).out,
              HasSubstr("JavaScript with lines"));
}

TEST_F(Runtime, NodeHasTheSameFramesWithoutPrivilege) {
  const std::string script = work / "node_tiers.js";
  CopyFile(kTiers.back(), script);
  MustRun(Words{Staged(Isoprof()), "record", "--backend", "fallback", "-o", "a.isoprof", "--"} +
              Words(kTiers.begin(), kTiers.end() - 1) + Words{script, "2"},
          {.folder = work.path(), .user = "nobody"});
  ExpectTiers(work / "a.isoprof");
}

TEST_F(Runtime, NodeIsReadInItsOwnNamespaces) {
  REQUIRE_NAMESPACES();
  ExpectTiers(Record(Words{"unshare", "--pid", "--fork", "--mount-proc"} + kTiers + Words{"1.5"})
                  .recording);
}

TEST_F(Runtime, NodeInlinedFunctionsHaveTheirOwnTime) {
  // Node 24's middle tier keeps no positions.
  const Recorded run = Record({"node", "--no-maglev", Workload("node_inlined.js"), "2"}, {kFast});
  ExpectInlinedSplit(run.folded, "both", "heavy", "light", 0.03);
}

TEST_F(Runtime, NodeFramesOfCodeThatWasGivenUpKeepTheirInlinedCalls) {
  const Recorded run = Record({"node", "--allow-natives-syntax", Workload("node_given_up.js")});
  const double all_s = ReadReport(run.recording, {"-n0"}).Sum("spin").total_s;
  EXPECT_GT(all_s, 0.05) << kStatistical;
  const Report lines = ReadReport(run.recording, {"--by", "line", "-n0"});
  EXPECT_GT(lines.Sum(LineOf("node_given_up.js", "hot: second")).total_s, 0.95 * all_s);
  EXPECT_LT(run.folded.Share("first"), 0.02);
}

TEST_F(Runtime, NodeSaysSoIfItHidesInlinedFunctions) {
  const Recorded run = Record({"node", Workload("node_workers.js")});
  EXPECT_EQ(run.outcome.err.find("--no-maglev") != std::string::npos,
            MustRun({"node", "--version"}).out.starts_with("v24."));
}

TEST_F(Runtime, NodeWorkersComeOutByNameBehindAShell) {
  const Recorded run =
      Record({"sh", "-c", "env node --no-maglev \"$0\"", Workload("node_workers.js")});
  ExpectHotIsolates(run);
  EXPECT_LT(run.folded.Share(IsUnnamed), 0.01) << kStatistical;
  EXPECT_THAT(ReadReport(run.recording, {"--by", "line"}).rows.at(0).name,
              HasSubstr("node_workers.js:7"));
  EXPECT_GT(ReadReport(run.recording, {"--by", "vm-tag"}).Sum("Compile").self_s, 0) << kStatistical;
}

TEST_F(Runtime, NodeHelperThreadsWorkForTheIsolateThatAllocates) {
  WriteFile(work / "a.js", R"(const { Worker } = require('worker_threads');
new Worker('setTimeout(() => {}, 1500)', { eval: true, name: 'calm' });
new Worker(`const kept = [];
for (let i = 0, end = Date.now() + 1500; Date.now() < end; i++) kept[i % 1e6] = { i, list: [i] };`,
  { eval: true, name: 'busy' });)");
  std::map<std::string, double> helping;
  double all = 0;
  for (const NamedSample& sample :
       ReadTimeline(Record({"env", "node", "a.js"}).recording).samples) {
    if (sample.role == Role::kMutator) continue;
    helping[sample.isolate] += sample.stack.seconds;
    all += sample.stack.seconds;
  }
  EXPECT_GT(Shown("share of the helpers' time for busy", helping["busy"] / all), 0.5)
      << kStatistical;
  EXPECT_LT(helping["calm"] + helping["main"], 0.1 * helping["busy"]) << kStatistical;
}

TEST_F(Runtime, NodeEventsAreTheirWorkers) {
  const Timeline timeline = ReadTimeline(Record({"node", Workload("node_workers.js")}).recording);
  EXPECT_TRUE(Distinct(timeline.Events("MinorGC"), &Placed::isolate).contains("beta"));
}

// Each worker has the addresses of the one before, and runs for 60 ms of CPU time.
constexpr char kWorkersInTurn[] = R"(const { Worker } = require('worker_threads');
const cpu = () => process.cpuUsage().user;
const start = (k) => new Worker(
  `(function job${k}(cpu) { for (const end = cpu() + 60e3; cpu() < end;) for (let i = 0; i < 1e4; i++); })(${cpu})`,
  { eval: true, name: `a worker with the long name job${k}` }).on('exit', () => k < 23 && start(k + 1));
start(0);)";

// Returns how many workers have both their name and their function's.
size_t ExpectOwnJobs(const Recorded& run) {
  std::set<std::string> named;
  for (const NamedSample& sample : ReadTimeline(run.recording).SamplesIn("job*")) {
    if (!sample.isolate.starts_with("a worker")) continue;
    named.insert(sample.isolate);
    EXPECT_TRUE(sample.stack.Has(sample.isolate.substr(sample.isolate.rfind(' ') + 1)))
        << sample.isolate;
  }
  return named.size();
}

TEST_F(Runtime, NodeWorkersThatComeAndGoKeepTheirOwnNames) {
  WriteFile(work / "a.js", kWorkersInTurn);
  EXPECT_GE(ExpectOwnJobs(Record({"env", "node", "a.js"})), 22) << kStatistical;
}

TEST_F(Runtime, NodeWorkersGetNoNameOfTheNextWhileTheRecorderLags) {
  WriteFile(work / "a.js", kWorkersInTurn);
  EXPECT_GE(ExpectOwnJobs(Record(StallingItsRecorder({"node", "a.js"}))), 6) << kStatistical;
}

TEST_F(Runtime, NodeInWallModeShowsWhereItBlocks) {
  const Recorded run =
      Record({"node", "--no-maglev", Workload("node_workers.js")}, {"--mode", "wall"});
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

TEST_F(Runtime, NodeThatNeverWakesIsReadByTheSweep) {
  const Process target({"node", Workload("node_wasm.js"), "wait"});
  ASSERT_TRUE(WaitUntil([&] { return !target.out().empty(); }));
  MustRun({Isoprof(), "record", "--mode", "wall", "-d", "1500ms", "-p",
           std::to_string(target.pid()), "-o", work / "a.folded"});
  const Folded waiting = ReadFolded(work / "a.folded").With("node::Start");
  EXPECT_EQ(waiting.With("drive").With("outer").With("back").Seconds(), waiting.Seconds())
      << waiting.Heaviest();
  EXPECT_GT(waiting.Seconds(), 1);
}

TEST_F(Runtime, NodeNamesNoFunctionWronglyWhileCodeAndClosuresMove) {
  ExpectJobsAtTheirTimes(Record({"node", "--expose-gc", "--stress-compaction", "--log-code",
                                 "--no-logfile-per-isolate", Workload("node_closures.js")},
                                {kFast}));
  const std::string log = ReadFile(work / "v8.log");
  EXPECT_THAT(log, HasSubstr("\ncode-move,"));
  EXPECT_THAT(log, HasSubstr("\nsfi-move,"));
}

// This is the one that needs the fingerprints. Compacting takes new pages, and sweeping does not.
TEST_F(Runtime, NodeNamesNoFunctionWronglyWhileOthersTakeItsAddress) {
  const Words churn = {"node", "--expose-gc", Workload("node_closures.js")};
  ExpectJobsAtTheirTimes(Record(churn, {kFast}));
  ExpectJobsAtTheirTimes(Record(StallingItsRecorder(churn + Words{"6"}), {kFast}));
}

TEST_F(Runtime, NodeThatIsBriefOrKilledHasItsNames) {
  const std::string script =
      "function step(x) { for (let i = 0; i < 1e4; i++) x = x * 3 % 7; return x }"
      "for (const end = Date.now() + 150; Date.now() < end;) step(1);";
  for (const char* ending : {"", "process.kill(process.pid, 9)"}) {
    RunCommand(
        {Isoprof(), "record", "-o", "a.folded", "--", "node", "--no-maglev", "-e", script + ending},
        {.folder = work.path()});
    const Folded scripts = ReadFolded(work / "a.folded").With("Builtins_JSEntry");
    EXPECT_GT(scripts.Share("step"), 0.5) << kStatistical;
    EXPECT_GE(Shown("share of named stacks", 1 - scripts.Share(IsUnnamed)), 0.95) << kStatistical;
  }
}

TEST_F(Runtime, NodeHasItsNamesInEveryPieceOfALongRun) {
  MustRun({Isoprof(), "record", "--rotate", "500ms", "-o", "a.folded", "--", "node",
           Workload("node_inlined.js"), "2.2"},
          {.folder = work.path()});
  const Words pieces = work.List();
  ASSERT_GE(pieces.size(), 4);
  for (size_t i = 1; i < 4; ++i)
    EXPECT_GT(ReadFolded(work / pieces[i]).Share("both"), 0.9) << kStatistical << pieces[i];
}

TEST_F(Runtime, NodeWebAssemblyHasItsNamesAndCallers) {
  const Folded hot = Record({"node", Workload("node_wasm.js")}).folded.With("drive");
  const auto is_whole = [](const FoldedStack& stack) {
    return stack.HasCalls({"outer", "wasm-function[1]"}) && stack.Count("outer") == 1;
  };
  EXPECT_GT(hot.Share(is_whole), 0.9) << kStatistical << hot.Heaviest();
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
  for (const char* name : {"(anonymous) (a.js:4:5)", "(anonymous) (a.js:4:37)", "spin"})
    EXPECT_GT(run.folded.Share(name), 0.03) << kStatistical << name << run.folded.Heaviest();
  const auto has_stale_caller = [](const FoldedStack& stack) {
    return stack.Count("(anonymous) (a.js:4:*") > 1 || stack.HasCalls({"Builtins_CEntry*", "spin"});
  };
  EXPECT_EQ(run.folded.Share(has_stale_caller), 0);
  EXPECT_EQ(run.folded.Share("*-liftoff") + run.folded.Share("*-turbofan"), 0);
}

TEST_F(Runtime, NodeKnowsTheWayFromWebAssemblyToJavaScript) {
  // The module exports `w`, which calls its import `m.f`.
  WriteFile(
      work / "a.js",
      R"(const bytes = Buffer.from('0061736d0100000001060160017f017f020701016d0166000003020100070501017700010a08010600200010000b', 'hex');
function spin(ms) { for (const end = Date.now() + ms; Date.now() < end;); }
const {w} = new WebAssembly.Instance(new WebAssembly.Module(bytes), {m: {f: spin}}).exports;
for (let i = 0; i < 1e6; i++) w(0);
w(500);)");
  const Folded called = Record({"node", "a.js"}).folded.With("spin");
  EXPECT_GT(called.Share("w"), 0.98) << kStatistical << called.Heaviest();
  EXPECT_LT(called.Share(IsUnnamed), 0.05) << kStatistical << called.Heaviest();
}

TEST_F(Runtime, NodeNamesAndPlacesCodeAsItsStackTracesDo) {
  WriteFile(work / "a.mjs", R"(import vm from 'vm';
globalThis.spin = () => { for (const end = Date.now() + 150; Date.now() < end;); };
class FieldFirst {
  field = spin();
  static { spin(); }
}
class StaticFirst {
  static { spin(); }
  field = spin();
}
new FieldFirst(), new StaticFirst();
spin();
vm.runInThisContext('\nspin();\n//# sourceURL=/named.js', { lineOffset: 100 });)");
  const Recorded run = Record({"node", "a.mjs"}, {"--mode", "wall"});
  const Report lines = ReadReport(run.recording, {"--by", "line", "-n0"});
  for (const char* line : {"*/a.mjs:4", "*/a.mjs:5", "*/a.mjs:12", "*/named.js:2"})
    EXPECT_GT(lines.Sum(line).total_s, 0.1) << kStatistical << line;
  for (const char* name : {"<instance_members_initializer>*", "<static_initializer>*"})
    EXPECT_NEAR(run.folded.With(name).Seconds(), 0.3, 0.1) << kStatistical << name;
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

class BundledNode : public Runtime {
 protected:
  void Bundle(const std::string& kind) {
    MustRun({"esbuild", Workload("shop/main.ts"), "--bundle", "--minify", "--sourcemap=" + kind,
             "--platform=node", "--outfile=" + work / "my app.js"});
  }
  Recorded Run() { return Record({"node", "--no-maglev", "my app.js"}); }
};

TEST_F(BundledNode, HasTheNamesAndLinesOfItsSources) {
  for (const char* kind : {"linked", "inline"}) {
    Bundle(kind);
    const Recorded run = Run();
    EXPECT_GT(run.folded.With("closeBooks").Share("sumInvoice"), 0.5) << kStatistical << kind;
    EXPECT_GT(run.folded.With("closeBooks").Share("Invoice"), 0.1) << kStatistical << kind;
    const Report lines = ReadReport(run.recording, {"--by", "line"});
    EXPECT_THAT(lines.rows.at(0).name, testing::EndsWith("/shop/totals.ts:18")) << kStatistical;
    EXPECT_THAT(lines.rows.at(1).name, testing::EndsWith("/shop/totals.ts:11")) << kStatistical;
  }
}

TEST_F(BundledNode, KeepsItsGeneratedNamesIfItIsRebuiltInTheSameShape) {
  const auto build = [&](const std::string& name, const std::string& factor) {
    WriteFile(work / "a.js", "function " + name + "(x) { for (;;) x = x * " + factor + " % 7 }\n" +
                                 name + "(1); " + name + "(2)");
    MustRun({"esbuild", "a.js", "--minify", "--format=iife", "--sourcemap", "--outfile=b.js"},
            {.folder = work.path()});
  };
  build("running", "3");
  const Process target({"node", work / "b.js"});
  WaitForCpu(target.pid(), 0.3);
  const auto record = [&] {
    return MustRun({Isoprof(), "record", "-d", "300ms", "-p", std::to_string(target.pid()), "-o",
                    work / "a.folded"});
  };
  record();
  EXPECT_GT(ReadFolded(work / "a.folded").Share("running"), 0);
  build("newer", "5");
  EXPECT_THAT(record().err, HasSubstr("has changed since it was loaded"));
  EXPECT_EQ(ReadFolded(work / "a.folded").Share("newer"), 0);
}

TEST_F(BundledNode, KeepsItsGeneratedNamesIfTheMapIsStaleOrBroken) {
  Bundle("linked");
  const auto expect_refusal = [&](const char* why) {
    const Recorded run = Run();
    EXPECT_THAT(run.outcome.err, HasSubstr(why));
    EXPECT_THAT(ReadReport(run.recording, {"--by", "line"}).rows.at(0).name,
                HasSubstr("my app.js:1"));
  };
  WriteFile(work / "my app.js", "var added=12345;" + ReadFile(work / "my app.js"));
  expect_refusal("does not fit the script");
  WriteFile(work / "my app.js.map", "{\"version\": 3, ");
  expect_refusal("no valid JSON");
}

}  // namespace
}  // namespace isoprof::test
