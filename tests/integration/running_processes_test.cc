// -p on a process that already has children, on a list of which one has gone, and in `doctor`.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// A server that waits while its grandchild works.
class RunningProcesses : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_BPF();
    ASSERT_TRUE(WaitUntil([&] { return !server.out().empty(); }));
    WaitForCpu(static_cast<pid_t>(Printed(server.out(), "worker")), 0.05);
  }

  Outcome Record(const Words& options) const {
    return RunCommand(Words{Isoprof(), "record", "-d", "500ms", "-o", dir / "a.isoprof"} + options);
  }
  double HotSeconds() const { return ReadReport(dir / "a.isoprof", {"-n0"}).Sum("Hot*").total_s; }

  const Process server{{"sh", "-c", "(\"$0\" 100 & echo worker $!; wait); true", Program("split")}};
  const std::string pid = std::to_string(server.pid());
  TempDir dir;
};

TEST_F(RunningProcesses, AreLeftOutWithAWordUnlessTheFlagTakesThem) {
  EXPECT_THAT(Record({"-p", pid}).err, HasSubstr("2 child processes were already running"));
  EXPECT_EQ(HotSeconds(), 0);
  const Outcome all = Record({"-p", pid, "--children"});
  EXPECT_THAT(all.err, Not(HasSubstr("left out")));
  EXPECT_THAT(all.err, HasSubstr(" sampled of "));
  EXPECT_GT(HotSeconds(), 0.05) << kStatistical;
}

TEST_F(RunningProcesses, OneThatHasGoneIsANoteWhileOthersRemain) {
  const std::string gone = std::to_string(std::stoi(MustRun({"sh", "-c", "echo $$"}).out));
  const Outcome some = Record({"-p", pid + "," + gone});
  EXPECT_EQ(some.code, 0);
  EXPECT_THAT(some.err, HasSubstr("process " + gone));
  EXPECT_EQ(Record({"-p", gone}).code, 125);
  EXPECT_THAT(Record({"--children", "true"}).err, HasSubstr("--children goes with -p"));
}

TEST_F(RunningProcesses, AreExaminedByDoctor) {
  const auto doctor =
      nlohmann::json::parse(MustRun({Isoprof(), "doctor", "--json", "-p", pid}).out);
  EXPECT_EQ(doctor.at("backend"), "bpf");
  EXPECT_EQ(doctor.at("backends").at(0).at("ok"), true);
  const auto& process = doctor.at("processes").at(0);
  EXPECT_EQ(process.at("name"), "sh");
  EXPECT_THAT(process.at("findings").at(0).at("what").get<std::string>(), HasSubstr("no runtime"));
  EXPECT_EQ(process.at("findings").at(1).at("cure"), "add --children");
  EXPECT_EQ(RunCommand({Isoprof(), "doctor", "-p", "2147483000"}).code, 1);
}

}  // namespace
}  // namespace isoprof::test
