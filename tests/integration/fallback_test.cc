// `isoprof record` with no privilege gives what BPF gives, or says why it cannot.
#include <elf.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "tests/integration/harness.h"
#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Fallback : public testing::Test {
 protected:
  RunOptions Unprivileged() const {
    return {.folder = dir.path(), .user = geteuid() == 0 ? "nobody" : ""};
  }

  Outcome Try(const Words& arguments) const {
    return RunCommand(
        Words{Staged(Isoprof()), "record", "-o", recording, "-o", dir / "out.folded"} + arguments,
        Unprivileged());
  }

  Folded Record(const Words& arguments) {
    outcome = Try(arguments);
    EXPECT_EQ(outcome.code, 0) << outcome.err;
    EXPECT_EQ(ReadReport(recording).backend, "fallback");
    return ReadFolded(dir / "out.folded");
  }

  void ExpectRefusal(const Words& arguments, const std::string& reason) const {
    const Outcome refused = Try(arguments);
    EXPECT_EQ(refused.code, 125);
    EXPECT_THAT(refused.err, AllOf(HasSubstr(reason), HasSubstr("with sudo")));
  }

  // The most by which a row's share of the time differs in the other recording.
  double Disagreement(const std::string& other, const std::string& by) const {
    const Report reports[] = {ReadReport(recording, {"--by", by, "-n0"}),
                              ReadReport(other, {"--by", by, "-n0"})};
    const auto share = [&](int which, const std::string& name) {
      return reports[which].Sum(name).total_s / reports[which].Sum("*").self_s;
    };
    double most = 0;
    for (const Report& report : reports) {
      EXPECT_GT(report.Sum("*").self_s, 0) << "an empty recording would agree with any";
      for (const ReportRow& row : report.rows)
        most = std::max(most, std::abs(share(0, row.name) - share(1, row.name)));
    }
    std::cout << "by " << by << ", the backends differ by " << 100 * most << " points at most\n";
    return most;
  }

  TempDir dir;
  std::string recording = dir / "out.isoprof";
  Outcome outcome;
};

TEST_F(Fallback, SaysInOneLineWhyAndWhatWouldEnableBpf) {
  Record({"--", "true"});
  EXPECT_THAT(outcome.err.substr(0, outcome.err.find('\n')),
              AllOf(HasSubstr("using the fallback"), HasSubstr("BPF")));
}

TEST_F(Fallback, ABusyThreadGets950SamplesASecond) {
  const Folded folded = Record({"--", Staged(Program("split")), "1"});
  ExpectWithin5Percent("HotThree", folded.With("HotThree").Seconds(),
                       Printed(outcome.out, "HotThree"));
  EXPECT_GE(folded.With("HotThree").Share("_start"), 0.995) << kStatistical << folded.Heaviest();
  // A virtual machine's clocks count the time for which its host stalls it, in a few long gaps.
  constexpr size_t kStretch = 50;
  const std::vector<NamedSample> samples = ReadTimeline(recording).samples;
  std::vector<double> seconds(samples.size() / kStretch);
  ASSERT_GE(seconds.size(), 10) << kStatistical;
  for (size_t i = 0; i < seconds.size() * kStretch; ++i)
    seconds[i / kStretch] += samples[i].stack.seconds;
  std::ranges::sort(seconds);
  const double rate = kStretch / seconds[seconds.size() / 2];
  std::cout << "samples a second: " << rate << "\n";
  EXPECT_GE(rate, 950) << kStatistical;
}

TEST_F(Fallback, AgreesWithBpfOnEachFunctionAndIsolate) {
  REQUIRE_BPF();
  const Words vm = {Staged(Program("vm")), "hop", "24"};
  const Recorded bpf(vm, {"--registered-only", "--backend", "bpf"});
  Record(Words{"--registered-only", "--"} + vm);
  for (const char* by : {"function", "isolate"})
    EXPECT_LE(Disagreement(bpf.recording, by), 0.03) << kStatistical << by;
}

TEST_F(Fallback, FollowsThreadsForksAndExecs) {
  const Folded folded = Record({"--", "sh", "-c", "\"$0\" 8 0.3; true", Staged(Program("family"))});
  const Report threads = ReadReport(recording, {"--by", "thread"});
  for (int i = 0; i < 8; ++i) {
    const std::string name = "worker-" + std::to_string(i);
    ExpectWithin5Percent(name, threads.Sum("*" + name + "*").self_s, Printed(outcome.out, name));
  }
  ExpectWithin5Percent("child", folded.With("InChild").Seconds(), Printed(outcome.out, "InChild"));
  EXPECT_LE(folded.Share("[truncated]"), 0.005)
      << kStatistical << folded.With("[truncated]").Heaviest();
}

TEST_F(Fallback, CpuTimeIsNotPutOnTheCallThatBlocks) {
  const Folded folded = Record({"--", Staged(Program("harm")), "bursts"});
  ExpectWithin5Percent("Burst", folded.With("Burst").Seconds(), Printed(outcome.out, "Burst"));
  EXPECT_LT(folded.Share("Rest"), 0.02) << kStatistical << folded.Heaviest();
}

TEST_F(Fallback, WallModeCountsASleeperUnderItsStack) {
  const Folded folded = Record({"--backend", "fallback", "--mode", "wall", "--", "sleep", "0.5"});
  EXPECT_GT(folded.With("*nanosleep*").With("__libc_start*").Seconds(), 0.4)
      << kStatistical << folded.Heaviest();
  EXPECT_LT(folded.Seconds(), ReadReport(recording).duration_s);
}

TEST_F(Fallback, AttachesToAProgramThatLinksTheLibraryAndCountsWhatItLoses) {
  const Process target({Staged(Program("harm_host")), Staged(Library()), "spin"}, Unprivileged());
  WaitForCpu(target.pid(), 0.2);
  Process recorder({Staged(Isoprof()), "record", "--buffer-size", "16K", "-o", recording, "-p",
                    std::to_string(target.pid())},
                   Unprivileged());
  const auto has_samples = [&] {
    return RunCommand({Isoprof(), "report", recording + ".partial"}).out.find("InParent") !=
           std::string::npos;
  };
  ASSERT_TRUE(WaitUntil(has_samples)) << recorder.err();
  recorder.Signal(SIGSTOP);
  WaitForCpu(target.pid(), 0.3);
  recorder.Signal(SIGCONT);
  WaitForCpu(target.pid(), 0.1);
  recorder.Signal(SIGINT);
  ASSERT_EQ(recorder.Wait().code, 0) << recorder.err();
  const Report report = ReadReport(recording);
  EXPECT_GT(report.lost, 100) << kStatistical;
  // The target runs on, so a sample may be under way at either end.
  EXPECT_NEAR(report.samples + report.lost, report.taken, 2);
  EXPECT_GT(ReadReport(recording).Sum("InParent").total_s, 0);
}

TEST_F(Fallback, ARateAboveItsCapIsClampedAndWeightsStayRight) {
  const Folded folded = Record({"-F", "50000", "--", Staged(Program("split")), "0.5"});
  EXPECT_THAT(outcome.err, HasSubstr("clamped to 20,000 Hz"));
  ExpectWithin5Percent("HotThree", folded.With("HotThree").Seconds(),
                       Printed(outcome.out, "HotThree"));
}

TEST_F(Fallback, RefusesWhatItCannotReach) {
  const Process plain({Staged(Program("split")), "100"}, Unprivileged());
  ExpectRefusal({"-p", std::to_string(plain.pid())}, "links libisoprof");
  ExpectRefusal({"--", Staged(Program("static_split")), "0.2"}, "statically linked");
  WriteFile(dir / "script", "#!" + Staged(Program("static_split")) + "\n");
  MustRun({"chmod", "755", dir / "script"});
  ExpectRefusal({"--", dir / "script"}, "statically linked");
  ExpectRefusal({"--", "su"}, "setuid");
  std::string foreign = ReadFile(Program("split"));
  foreign[EI_CLASS] = ELFCLASS32;
  WriteFile(dir / "script", foreign);
  ExpectRefusal({"--", dir / "script"}, "32-bit");
  EXPECT_FALSE(Exists(recording));
  ExpectRefusal({"--", "env", "-i", Staged(Program("split")), "0.3"}, "none was sampled");
}

TEST_F(Fallback, AScriptOfCommandsTooBriefToSampleKeepsItsExitCode) {
  // Several runs, since one stray sample can hide the fault.
  for (int run = 0; run < 5; ++run) {
    const Outcome script =
        Try({"--", "sh", "-c", "for i in $(seq 40); do /bin/true; done; exit 7"});
    EXPECT_EQ(script.code, 7) << script.err;
    EXPECT_THAT(script.err, testing::Not(HasSubstr("doctor")));
  }
}

TEST_F(Fallback, AChildOnMuslStillRuns) {
  WriteFile(dir / "app.c", "int main(void) { return 7; }");
  MustRun({"musl-gcc", dir / "app.c", "-o", dir / "app"});
  ExpectRefusal({"--", dir / "app"}, "another C library");
  const Outcome child = Try({"--", "env", dir / "app"});
  EXPECT_EQ(child.code, 7) << child.err;
}

TEST_F(Fallback, ACommandMayChangeItsUserAndItsNamespaces) {
  REQUIRE_NAMESPACES();
  const Words split = {Staged(Program("split")), "0.2"};
  for (const Words& change : {Words{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"},
                              Words{"unshare", "--mount", "--user"}}) {
    MustRun(Words{Staged(Isoprof()), "record", "--backend", "fallback", "-o", recording, "--"} +
            change + split);
    EXPECT_GT(ReadReport(recording).Sum("HotThree").total_s, 0.1) << kStatistical << change[0];
  }
}

TEST_F(Fallback, ABadSignalIsRefusedBeforeTheCommandRuns) {
  const Outcome refused = RunCommand(
      {Isoprof(), "record", "--backend", "fallback", "-o", recording, "--", "echo", "ran"},
      {.env = {{"ISOPROF_SIGNAL", "bogus"}}});
  EXPECT_EQ(refused.code, 125);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, HasSubstr("'bogus'"));
}

TEST_F(Fallback, TheCommandKeepsItsDescriptorsAndItsOwnPreload) {
  // A sanitized isoprof would refuse to start behind another library.
  const Words command = {"env", "LD_PRELOAD=libz.so.1", "ASAN_OPTIONS=verify_asan_link_order=0"};
  const Words shell = {"sh", "-c", "ls /proc/$$/fd; echo ${LD_PRELOAD%%:*}"};
  EXPECT_EQ(MustRun(command + Words{Staged(Isoprof()), "record", "--"} + shell, Unprivileged()).out,
            MustRun(command + shell, Unprivileged()).out);
}

}  // namespace
}  // namespace isoprof::test
