// A target runs as it would without isoprof, on every backend.
#include <gmock/gmock.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;

Recorded RecordHarm(const std::string& backend, const std::string& scenario,
                    const RunOptions& run = {}) {
  return Recorded({Program("harm"), scenario}, {"--backend", backend}, run);
}

Words Host(const Words& scenario) { return Words{Program("harm_host"), Library()} + scenario; }

void ExpectBusySampled(const Recorded& run) {
  EXPECT_GT(run.folded.With("Busy").Seconds(), 0.8 * Printed(run.outcome.out, "Busy"))
      << kStatistical << run.outcome.err;
}

class Harm : public BothBackends {
 protected:
  Outcome RunHost(const Words& scenario) {
    return MustRun(
        Host(scenario),
        {.env = {{"ISOPROF_BACKEND", GetParam()}}, .folder = dir.path(), .timeout_s = 280});
  }

  TempDir dir;
};

ON_BOTH_BACKENDS(Harm);

TEST_P(Harm, SleepersAreNotWoken) { ExpectBusySampled(RecordHarm(GetParam(), "sleepers")); }

TEST_P(Harm, SmallStacksHoldAndErrnoStays) {
  const Folded folded = RecordHarm(GetParam(), "stacks").folded.With("KeepErrno");
  EXPECT_GT(folded.Share("start_thread"), 0.2) << kStatistical;
  EXPECT_GT(folded.Share([](const FoldedStack& stack) { return !stack.Has("start_thread"); }), 0.2)
      << kStatistical;
}

TEST_P(Harm, AForkOf2GiBEnds) { ExpectBusySampled(RecordHarm(GetParam(), "fork")); }

TEST_P(Harm, AThousandExecsEnd) { ExpectBusySampled(RecordHarm(GetParam(), "execs")); }

TEST_P(Harm, MallocThrowAndDlopenDoNotHang) {
  const Folded folded = RecordHarm(GetParam(), "loops").folded;
  for (const char* call : {"*malloc", "__cxa_throw", "*dlopen*"})
    EXPECT_GT(folded.Share(call), 0) << kStatistical << call;
}

TEST_P(Harm, AProcessEndsWithItsLastThread) {
  EXPECT_GE(Printed(RecordHarm(GetParam(), "main-exits").outcome.out, "Busy"), 0.1);
}

TEST_P(Harm, StartAndStopLeaveNothingBehind) {
  // The kernel takes a tenth of a second to verify the BPF programs, which send no signal.
  const int cycles = GetParam() == "bpf" ? 24 : kSanitized ? 400 : 10'000;
  const std::string out = RunHost({"cycles", std::to_string(cycles)}).out;
  // One cycle in eight lasts 3 ms, and follows one whose next tick was 20 ms away.
  EXPECT_GT(Printed(out, "sampled"), cycles / 8 / 2) << kStatistical;
  EXPECT_EQ(Printed(out, "descriptors_after"), Printed(out, "descriptors_before"));
  EXPECT_EQ(Printed(out, "threads_after"), Printed(out, "threads_before"));
  if (kSanitized) return;  // The sanitizer holds freed memory back, and looks for leaks itself.
  EXPECT_LT(Printed(out, "bytes_after"), Printed(out, "bytes_before") * 1.25 + 1e6);
}

TEST_P(Harm, SlotsOfExitedThreadsAreReused) {
  EXPECT_EQ(Printed(RunHost({"threads"}).out, "refused"), 0);
  EXPECT_GT(ReadReport(dir / "parent.isoprof").Sum("InParent").total_s, 0.15) << kStatistical;
}

TEST_P(Harm, AForkedChildProfilesItselfAlone) {
  RunHost({"fork"});
  const Report parent = ReadReport(dir / "parent.isoprof");
  const Report child = ReadReport(dir / "child.isoprof");
  EXPECT_GT(parent.Sum("InParent").total_s, 0.15) << kStatistical;
  EXPECT_GT(child.Sum("InChild").total_s, 0.15) << kStatistical;
  EXPECT_EQ(parent.Sum("InChild").total_s + child.Sum("InParent").total_s, 0);
}

TEST_P(Harm, AnEarlierHandlerGetsItsOwnSignalsAndNoOthers) {
  const std::string out = RunHost({"own-handler"}).out;
  EXPECT_EQ(Printed(out, "strays"), 0);
  EXPECT_EQ(Printed(out, "own"), 100) << kStatistical << "the system merges signals that coincide";
  EXPECT_GT(ReadReport(dir / "parent.isoprof").Sum("InParent").total_s, 0.15) << kStatistical;
}

// The values of `key` in the files of a folder under /proc.
std::vector<double> ProcValues(pid_t pid, const std::string& folder, const std::string& file,
                               const std::string& key) {
  std::vector<double> values;
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/" + std::to_string(pid) + folder)) {
    const std::string text = RunCommand({"cat", entry.path().string() + file}).out;
    const size_t at = text.find("\n" + key);
    if (at != std::string::npos) values.push_back(std::stod(text.substr(at + 1 + key.size())));
  }
  return values;
}

TEST_P(Harm, AKilledRecorderLeavesNothingRunning) {
  const Process target(Host({"spin"}));
  WaitForCpu(target.pid(), 0.2);
  Attached attached(target, {"--backend", GetParam()});
  const auto programs = ProcValues(attached.recorder.pid(), "/fdinfo", "", "prog_id:");
  EXPECT_EQ(programs.empty(), GetParam() != "bpf");
  attached.recorder.Signal(SIGKILL);
  for (const double id : programs) {
    EXPECT_TRUE(WaitUntil([&] {
      bpf_attr request{};
      request.prog_id = static_cast<uint32_t>(id);
      const long fd = syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof request);
      return fd < 0 ? errno == ENOENT : close(static_cast<int>(fd)) != 0;
    }));
  }
  const auto wakeups = [&] {
    return ProcValues(target.pid(), "/task", "/status", "voluntary_ctxt_switches:");
  };
  EXPECT_TRUE(WaitUntil([&] {
    const auto before = wakeups();
    WaitForCpu(target.pid(), 0.2);
    return !before.empty() && wakeups() == before;
  }));
}

TEST(HarmBySignal, ATakeoverIsReportedAndAnotherSignalWorks) {
  EXPECT_THAT(RecordHarm("fallback", "take-over").outcome.err, HasSubstr("took over signal"));
  ExpectBusySampled(
      RecordHarm("fallback", "take-over", {.env = {{"ISOPROF_SIGNAL", " sigwinch "}}}));
}

TEST(HarmBySignal, SamplingOutlivesAResetOfAllSignals) {
  ExpectBusySampled(RecordHarm("fallback", "reset"));
}

TEST(HarmBySignal, ThePreloadedHandlerIsSetBeforeTheProgramGoesOn) {
  const TempDir dir;
  const Outcome outcome =
      RunCommand({Isoprof(), "record", "--backend", "fallback", "--", Program("harm"), "early"},
                 {.folder = dir.path()});
  EXPECT_EQ(Printed(outcome.out, "early"), 500);
}

TEST(HarmBySignal, ForkedChildrenOfARecordedVmGetTheirOwnSignals) {
  for (const std::string when : {"before-init", "after-init"}) {
    // In a forked child, a leak checker would miss what only the parent's other threads refer to.
    const Recorded run(Host({"heirs", when}), {"--backend", "fallback"},
                       {.env = {{"LSAN_OPTIONS", "detect_leaks=0"}}});
    for (const char* generation : {"own_1", "own_2"})
      EXPECT_EQ(Printed(run.outcome.out, generation), 20) << when << " " << generation;
    EXPECT_GT(run.folded.With("InChild").Seconds(), 0.3) << kStatistical << run.outcome.err;
    EXPECT_EQ(run.outcome.err.find("took over") != std::string::npos, when == "after-init")
        << run.outcome.err;
  }
}

TEST(HarmBySignal, AHandlerMayChainWithTheNumberAlone) {
  ExpectBusySampled(RecordHarm("fallback", "chain"));
}

TEST(HarmBySignal, ABlockedSignalIsReported) {
  const TempDir dir;
  const Outcome outcome =
      RunCommand({Isoprof(), "record", "--backend", "fallback", "--", Program("harm"), "block"},
                 {.folder = dir.path()});
  EXPECT_GE(Printed(outcome.out, "Busy"), 0.4);
  EXPECT_THAT(outcome.err, HasSubstr("thread 'harm_program' blocks signal"));
}

}  // namespace
}  // namespace isoprof::test
