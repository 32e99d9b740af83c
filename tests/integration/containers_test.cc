// Targets, and recorders, in namespaces of their own.
#include <gmock/gmock.h>

#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;

class Container : public BothBackends {
 protected:
  void SetUp() override {
    REQUIRE_NAMESPACES();
    BothBackends::SetUp();
    // The leak checker runs as one more process, and cannot trace a namespace's first one.
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
  }

  Words Record() const {
    return {Isoprof(), "record", "--backend", GetParam(), kFast, "-o", recording};
  }

  // Runs vm_program from a path at which the host has another program.
  Words Contained(const std::string& arguments) const {
    CopyFile(Program("split"), dir / "vm");
    return {"unshare",
            "--user",
            "--map-root-user",
            "--pid",
            "--mount-proc",
            "--time",
            "--monotonic=100000",
            "--fork",
            "sh",
            "-c",
            R"(mount --bind "$0" "$1" && LD_LIBRARY_PATH="${2%/*}" exec "$1" )" + arguments,
            Program("vm"),
            dir / "vm",
            Library()};
  }

  void ExpectHops(const std::string& printed) const {
    const Report report = ReadReport(recording, {"--by", "isolate"});
    const Timeline timeline = ReadTimeline(recording);
    const std::vector<NamedEvent> turns = timeline.Events("turn");
    for (const auto& [function, isolate] : {std::pair("InAlpha", "alpha"), {"InBeta", "beta"}}) {
      const double true_s = Printed(printed, isolate);
      EXPECT_NEAR(report.Sum(isolate).self_s, true_s, 0.1 * true_s + StallOfHost())
          << kStatistical << isolate;
      const std::vector<NamedSample> samples = timeline.SamplesIn(function);
      EXPECT_THAT(Distinct(samples, &Placed::isolate), ElementsAre(isolate));
      EXPECT_THAT(Distinct(samples, &Placed::thread), ElementsAre("left", "right"));
      for (const NamedSample& sample : samples) {
        ASSERT_TRUE(std::any_of(turns.begin(), turns.end(), [&](const NamedEvent& span) {
          return span.thread == sample.thread && span.time_ns <= sample.time_ns &&
                 sample.time_ns <= span.end_ns;
        }));
      }
    }
  }

  TempDir dir;
  std::string recording = dir / "out.isoprof";
};

ON_BOTH_BACKENDS(Container);

TEST_P(Container, IsRecordedFromOutside) {
  const Outcome outcome = MustRun(Record() + Words{"--"} + Contained("hop 16"));
  EXPECT_EQ(Printed(outcome.out, "pid"), 1);
  ExpectHops(outcome.out);
}

TEST_P(Container, IsAttachedToFromOutside) {
  const Process target(Contained("hop 100000"));
  ASSERT_TRUE(WaitUntil([&] { return !target.out().empty(); })) << target.err();
  const std::string parent = std::to_string(target.pid());
  const int vm = std::stoi(ReadFile("/proc/" + parent + "/task/" + parent + "/children"));
  if (GetParam() == "bpf") WaitForCpu(vm, 0.1);
  MustRun(Record() + Words{"-d", "1s", "-p", std::to_string(vm)});
  const std::vector<NamedSample> samples = ReadTimeline(recording).SamplesIn("InAlpha");
  EXPECT_THAT(Distinct(samples, &Placed::isolate), ElementsAre("alpha"));
  EXPECT_THAT(Distinct(samples, &Placed::pid), ElementsAre(vm));
}

TEST_P(Container, HoldsTheRecorderToo) {
  const Outcome outcome =
      MustRun(Words{"unshare", "--pid", "--mount-proc", "--time", "--monotonic=5000", "--fork"} +
              Record() + Words{"--", Program("vm"), "hop", "16"});
  ExpectHops(outcome.out);
  EXPECT_THAT(Distinct(ReadTimeline(recording).samples, &Placed::pid),
              ElementsAre(Printed(outcome.out, "pid")));
}

TEST_P(Container, ThatShowsTheHostsProcessesIsRefusedBeforeTheCommandRuns) {
  const Words inside = {"unshare", "--pid", "--fork"};
  const Outcome refused = RunCommand(inside + Record() + Words{"--", "echo", "ran"});
  EXPECT_EQ(refused.code, 125);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, testing::HasSubstr("--mount-proc"));
  EXPECT_THAT(RunCommand(inside + Words{Isoprof(), "doctor"}).out,
              testing::HasSubstr("No backend can run"));
}

}  // namespace
}  // namespace isoprof::test
