// `compare` on real commands.
#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Compare : public BothBackends {
 protected:
  Words Command(const Words& arguments) const {
    return Words{Isoprof(), "compare", "--backend", GetParam()} + arguments;
  }
  RunOptions Options() const {
    return {.env = {{"TMPDIR", scratch.path()}}, .folder = work.path()};
  }
  void TearDown() override { EXPECT_THAT(scratch.List(), IsEmpty()); }

  TempDir work;
  TempDir scratch;
};
ON_BOTH_BACKENDS(Compare);

TEST_P(Compare, StopsOnceTheAnswerIsClearAndNamesItsCause) {
  const Outcome outcome =
      RunCommand(Command({"--json", "--fail-above=5%", "-o", "diff.html",
                          Program("slower") + " 1 0.2", Program("slower") + " 2 0.2"}),
                 Options());
  ASSERT_EQ(outcome.code, 3) << outcome.err;
  const json result = json::parse(outcome.out);
  EXPECT_EQ(result["conclusive"], true);
  EXPECT_EQ(result["causes"].at(0)["name"], "Changed");
  EXPECT_NEAR(result["confirmed_change"], 0.6, 0.1) << kStatistical;
  EXPECT_LT(result["change_interval"][0], result["confirmed_change"]);
  EXPECT_GT(result["change_interval"][1], result["confirmed_change"]);
  EXPECT_LE(result["before"]["runs"], 9) << kStatistical;
  EXPECT_GT(FileSize(work / "diff.html"), 10'000);
}

TEST_P(Compare, RunsTheCommandsInTurnsWithNoInputOrOutput) {
  const auto writes = [](const std::string& letter) {
    return "cat >>log; echo noise; echo noise >&2; printf " + letter + " >>log";
  };
  RunOptions options = Options();
  options.input = "input";
  const Outcome outcome = MustRun(
      Command({"--runs=3", "--warmup=1", "--prepare", writes("."), writes("a"), writes("b")}),
      options);
  EXPECT_EQ(ReadFile(work / "log"), ".a.b.a.b.b.a.a.b");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("3 runs"), testing::Not(HasSubstr("noise\n"))));
  EXPECT_EQ(outcome.err, "");
}

TEST_P(Compare, EndsAtItsTimeAndSaysThatItCannotTell) {
  const std::string command = Program("slower") + " 1 0.1";
  const Outcome outcome = MustRun(Command({"--max-time=100ms", command, command}), Options());
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("cannot tell"), HasSubstr("--max-time")))
      << kStatistical;
}

TEST_P(Compare, DoesNotCountTheWaitOfItsShell) {
  const json result = json::parse(
      MustRun(Command({"--json", "--mode=wall", "--runs=1", "sleep 0.3", "sleep 0.3"}), Options())
          .out);
  EXPECT_GT(result["whole"]["before_self_s"], 0.2);
  EXPECT_LT(result["whole"]["before_self_s"], 1.5 * double{result["before"]["elapsed_s"]});
}

TEST_P(Compare, StopsAtACommandThatFails) {
  const Outcome outcome = RunCommand(Command({"true", "exit 7"}), Options());
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("AFTER failed with exit code 7: exit 7"));
  EXPECT_EQ(outcome.out, "");
}

TEST_P(Compare, LeavesNothingWhenItIsTerminated) {
  Process compare(Command({"touch began; exec sleep 600", "true"}), Options());
  ASSERT_TRUE(WaitUntil([&] { return Exists(work / "began"); }));
  compare.Signal(SIGTERM);
  EXPECT_EQ(compare.Wait().code, 128 + SIGTERM);
}

}  // namespace
}  // namespace isoprof::test
