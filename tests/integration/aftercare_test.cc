// --keep-files and --on-file.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <sstream>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class Aftercare : public testing::Test {
 protected:
  Words Record(const Words& options, const std::string& seconds = "0.7") const {
    return Words{Isoprof(), "record", "--rotate", "100ms", "-o", "run.isoprof"} + options +
           Words{"--", Staged(Program("split")), seconds};
  }

  Words Files(std::string_view pattern) const {
    Words names = dir_.List();
    std::erase_if(names, [&](const std::string& name) { return !Matches(name, pattern); });
    return names;
  }

  Words Logged() const {
    Words lines;
    std::istringstream log(Exists(dir_ / "log") ? ReadFile(dir_ / "log") : "");
    for (std::string line; std::getline(log, line);) lines.push_back(line);
    return lines;
  }

  TempDir dir_;
  const RunOptions here_{.folder = dir_.path()};
};

TEST_F(Aftercare, KeepsTheNewestOfItsOwnFilesAndAllOthers) {
  MustRun(Record({}, "0.01"), here_);
  for (const char* name : {"run.0001.folded", "run.isoprof", "other.0001.isoprof"})
    WriteFile(dir_ / name, "the user's");
  const Words others = dir_.List();
  const Words options = {"--keep-files", "2", "-o", "run.folded"};

  MustRun(Record(options), here_);
  const Words first = dir_.List();
  EXPECT_THAT(first, IsSupersetOf(others));
  ASSERT_EQ(first.size(), others.size() + 4);
  const Words kept = Files("run.0*.folded");
  EXPECT_GT(kept[1], "run.0003");

  // A restart goes on with them, but one that the user has changed is the user's.
  WriteFile(dir_ / kept[1], "with a remark");
  MustRun(Record(options), here_);
  EXPECT_THAT(dir_.List(), IsSupersetOf(others + Words{kept[1]}));
  EXPECT_THAT(dir_.List(), Not(Contains(kept[2])));
  EXPECT_EQ(dir_.List().size(), others.size() + 5);
}

TEST_F(Aftercare, ARunOfWholePeriodsEndsWithNoEmptyFile) {
  REQUIRE_BPF();
  const Process target({Program("split"), "100"});
  MustRun({Isoprof(), "record", "--rotate", "500ms", "-d", "1s", "--keep-files", "1", "-p",
           std::to_string(target.pid())},
          here_);
  ASSERT_THAT(dir_.List(), ElementsAre("profile.0002.isoprof"));
  EXPECT_GT(ReadReport(dir_ / "profile.0002.isoprof").samples, 0U);
}

TEST_F(Aftercare, RunsTheCommandForEachFinishedFileInOrder) {
  const std::string odd = "-a 'b' $(touch c).folded";
  const Outcome outcome = MustRun(
      Record(
          {"-o", "./" + odd, "--on-file",
           R"(check() { cat - "$2" >/dev/null && echo "$1 ${2##*/}" >>log; echo said; }; check first)"}),
      here_);
  Words expected;
  const Words recordings = Files("run.*"), folded = Files("-a*");
  ASSERT_GT(recordings.size(), 2U);
  for (size_t at = 0; at < recordings.size(); ++at)
    expected = expected + Words{"first " + recordings[at], "first " + folded[at]};
  EXPECT_EQ(Logged(), expected);
  EXPECT_FALSE(Exists(dir_ / "c"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("said")));
  EXPECT_THAT(outcome.err, HasSubstr("said"));
}

TEST_F(Aftercare, SaysThatACommandHasFailedAndGoesOn) {
  const Outcome outcome = MustRun(Record({"-q", "--on-file", "no-such-command"}), here_);
  for (const std::string& name : dir_.List())
    EXPECT_THAT(outcome.err, HasSubstr("--on-file failed for " + name + ": its exit code is 127"));
  EXPECT_GT(dir_.List().size(), 2U);
}

TEST_F(Aftercare, ACommandThatHangsHoldsUpNeitherSamplingNorTheBound) {
  MustRun({"mkfifo", "-m", "666", dir_ / "gate"});
  Process recorder(Record({"--keep-files", "1", "--on-file",
                           R"(send() { [ -e log ] || cat gate; ls "$1" >>log; }; send)"},
                          "1000"),
                   here_);
  EXPECT_TRUE(
      WaitUntil([&] { return recorder.err().find("wrote run.0008") != std::string::npos; }));
  EXPECT_THAT(recorder.err(), HasSubstr("cannot keep up, and skips run.0002.isoprof"));
  // One more may just have been written.
  EXPECT_LE(Files("run.*.isoprof").size(), 4U);
  recorder.Signal(SIGTERM);
  EXPECT_TRUE(
      WaitUntil([&] { return recorder.err().find("waiting for --on-file") != std::string::npos; }));
  WriteFile(dir_ / "gate", "");
  EXPECT_EQ(recorder.Wait().code, 128 + SIGTERM);
  ASSERT_EQ(Files("run.*").size(), 1U);
  // The file that the command had in hand has stayed all that time.
  ASSERT_EQ(Logged().size(), 3U);
  EXPECT_EQ(Logged().front(), dir_ / "run.0001.isoprof");
  EXPECT_EQ(Logged().back(), dir_ / Files("run.*")[0]);
}

TEST_F(Aftercare, TheCommandHasNoneOfRootsRights) {
  REQUIRE_ROOT();
  REQUIRE_BPF();
  const Process target({"sleep", "100"});
  const std::string rights =
      "see() { id -u; id -G; awk '/^Cap(Prm|Eff|Amb)/ { print $2 + 0 }' /proc/self/status; "
      "ls /proc/$$/fd | wc -l; } >log; see";
  const Words record = {Staged(Isoprof()), "record", "--on-file", rights};
  const Words attach = {"-d", "100ms", "-p", std::to_string(target.pid())};
  const std::string capabilities = "+bpf,+perfmon,+sys_admin,+sys_ptrace,+dac_read_search";
  const Words service = {"setpriv",
                         "--reuid=65534",
                         "--regid=65534",
                         "--clear-groups",
                         "--inh-caps=" + capabilities,
                         "--ambient-caps=" + capabilities};
  for (const auto& [command, options] :
       {std::pair(record + attach, here_),
        {record + attach, UnderSudo(dir_.path())},
        {record + Words{"true"}, UnderSudo(dir_.path())},
        {record + Words{"--stay-root", "true"}, UnderSudo(dir_.path())},
        {service + record + attach, here_}}) {
    MustRun(command, options);
    // The shell has a copy of its stdout, and the two ends of the pipe for a moment.
    EXPECT_THAT(Logged(),
                ElementsAre("65534", "65534", "0", "0", "0", testing::MatchesRegex("[3-6]")));
    for (const char* name : {"log", "profile.isoprof"}) std::filesystem::remove(dir_ / name);
  }
}

}  // namespace
}  // namespace isoprof::test
