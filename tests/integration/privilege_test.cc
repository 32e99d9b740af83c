// Root does for a user only what that user could, and keeps no right that it does not need.
#include <gmock/gmock.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

Words StagedRecord(const Words& arguments) {
  return Words{Staged(Isoprof()), "record"} + arguments;
}

// One number from the status of each thread.
std::vector<uint64_t> OfEachThread(pid_t pid, const std::string& key, int base) {
  std::vector<uint64_t> values;
  for (const auto& thread :
       std::filesystem::directory_iterator("/proc/" + std::to_string(pid) + "/task")) {
    std::string status;
    // The thread may have ended.
    if (!std::getline(std::ifstream(thread.path() / "status"), status, '\0')) continue;
    values.push_back(std::stoull(status.substr(status.find(key) + key.size()), nullptr, base));
  }
  return values;
}

class Privilege : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_BPF();
    REQUIRE_ROOT();
  }

  uid_t Owner(const std::string& name) const {
    struct stat status {};
    EXPECT_EQ(stat((dir / name).c_str(), &status), 0) << name;
    return status.st_uid;
  }

  static Words WithTwoCapabilities(const Words& command) {
    return Words{"setpriv",
                 "--reuid=65534",
                 "--regid=65534",
                 "--clear-groups",
                 "--inh-caps=+bpf,+perfmon",
                 "--ambient-caps=+bpf,+perfmon"} +
           command;
  }

  TempDir dir;
  RunOptions here{.folder = dir.path()};
  const RunOptions sudo = UnderSudo(dir.path());
  const uid_t nobody = getpwnam("nobody")->pw_uid;
  const Words waiting = {"--", "sh", "-c", "echo started; exec sleep 600"};
};

TEST_F(Privilege, TwoCapabilitiesAreEnough) {
  const Outcome outcome =
      MustRun(WithTwoCapabilities(StagedRecord({kFast, "--backend", "bpf", "-o", "out.folded", "--",
                                                Staged(Program("split")), "1"})),
              here);
  const Folded folded = ReadFolded(dir / "out.folded");
  ExpectWithin5Percent("HotThree", folded.With("HotThree").Seconds(),
                       Printed(outcome.out, "HotThree"));
  EXPECT_GE(folded.With("HotThree").Share("_start"), 0.995) << kStatistical << folded.Heaviest();
}

// The kernel allows each user some locked memory for perf, whatever the limit.
TEST_F(Privilege, WithoutLockedMemoryItWorksOrNamesTheLimit) {
  const Outcome outcome =
      RunCommand(Words{"prlimit", "--memlock=0"} +
                     WithTwoCapabilities(
                         StagedRecord({"--backend", "bpf", "--", Staged(Program("split")), "0.1"})),
                 here);
  EXPECT_THAT(outcome.err, HasSubstr(outcome.code == 0 ? "100% whole" : "ulimit -l"));
}

TEST_F(Privilege, EveryLowLimitOnDescriptorsIsNamed) {
  int refusals = 0;
  for (int limit = 5;; limit += 1 + limit / 8) {
    const Outcome outcome =
        RunCommand(Words{"prlimit", "--nofile=" + std::to_string(limit)} +
                       StagedRecord({"--backend", "bpf", "--", Program("split"), "0.02"}),
                   here);
    if (outcome.code == 0) break;
    ASSERT_THAT(outcome.err, HasSubstr("ulimit -n")) << limit;
    ++refusals;
  }
  EXPECT_GT(refusals, 0);
  EXPECT_EQ(MustRun(Words{"prlimit", "--nofile=20:1000"} +
                        StagedRecord({"--backend", "bpf", "--", "sh", "-c", "ulimit -n"}),
                    here)
                .out,
            "20\n");
}

TEST_F(Privilege, UnderSudoTheCommandAndTheFilesAreTheCallers) {
  const Words command = {"-o", "a.isoprof", "-o", "a.json",
                         "--", "sh",        "-c", "id; echo $HOME $USER $LOGNAME"};
  const std::string home = getpwnam("nobody")->pw_dir;
  EXPECT_EQ(MustRun(StagedRecord(command), sudo).out,
            MustRun({"id", "nobody"}).out + home + " nobody nobody\n");
  EXPECT_EQ(Owner("a.isoprof"), nobody);
  EXPECT_THAT(MustRun(StagedRecord(Words{"--stay-root"} + command), sudo).out, HasSubstr("uid=0("));
  EXPECT_EQ(Owner("a.isoprof"), nobody);
  EXPECT_EQ(Owner("a.json"), nobody);
}

TEST_F(Privilege, UnderSudoOnlyWhatTheCallerMayWriteIsWritten) {
  MustRun({"mkdir", "-m", "775", "roots"}, here);
  const Outcome outcome = RunCommand(StagedRecord({"-o", "roots/a.json", "--", "true"}), sudo);
  EXPECT_EQ(outcome.code, 125);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("Permission denied"), HasSubstr("rights of nobody")));
  EXPECT_THAT(MustRun({"ls", "roots"}, here).out, IsEmpty());
  here.env["SUDO_UID"] = "4294967295";
  EXPECT_EQ(RunCommand(StagedRecord({"--", "true"}), here).code, 125);
}

TEST_F(Privilege, UnderSudoTheRecorderOfACommandBecomesTheCaller) {
  const Process recorder(StagedRecord(waiting), sudo);
  ASSERT_TRUE(WaitUntil([&] { return !recorder.out().empty(); })) << recorder.err();
  EXPECT_THAT(OfEachThread(recorder.pid(), "Uid:", 10), testing::Each(nobody));
  for (const uint64_t held : OfEachThread(recorder.pid(), "CapPrm:", 16))
    EXPECT_EQ(held & ~(1ULL << CAP_BPF | 1ULL << CAP_CHECKPOINT_RESTORE), 0);
  const Outcome peek =
      RunCommand({"ls", "/proc/" + std::to_string(recorder.pid()) + "/fd"}, {.user = "nobody"});
  EXPECT_THAT(peek.err, HasSubstr("Permission denied"));
}

TEST_F(Privilege, RootShedsWhatSamplingTookAndTheCommandDoesNot) {
  const Process recorder(StagedRecord(waiting), here);
  ASSERT_TRUE(WaitUntil([&] { return !recorder.out().empty(); })) << recorder.err();
  const std::vector<uint64_t> threads = OfEachThread(recorder.pid(), "CapPrm:", 16);
  EXPECT_GE(threads.size(), 2);
  for (const uint64_t held : threads) {
    for (const int capability : {CAP_SYS_ADMIN, CAP_PERFMON, CAP_SYS_MODULE, CAP_NET_ADMIN})
      EXPECT_EQ(held >> capability & 1, 0) << capability;
  }
  const Words look = {
      "grep", "-h", "-E", "^(Cap|0)", "/proc/self/status", "/proc/self/personality"};
  for (const Words& setting : {Words{"setarch", "-R"}, Words{"setpriv", "--no-new-privs"}})
    EXPECT_EQ(MustRun(setting + StagedRecord(Words{"--"} + look), here).out,
              MustRun(setting + look).out);
}

TEST_F(Privilege, ADebugFileIsReadOnlyIfTheTargetsUserMayReadIt) {
  MustRun({"objcopy", "--only-keep-debug", Program("split"), "split.debug"}, here);
  MustRun({"objcopy", "--strip-all", "--add-gnu-debuglink=split.debug", Program("split"), "split"},
          here);
  MustRun({"chmod", "755", "split"}, here);
  const Process target({dir / "split", "100"}, {.user = "nobody"});
  for (const std::string mode : {"644", "600"}) {
    MustRun({"chmod", mode, "split.debug"}, here);
    MustRun(StagedRecord({"-o", "out.folded", "-d", "400ms", "-p", std::to_string(target.pid())}),
            here);
    EXPECT_EQ(ReadFolded(dir / "out.folded").Share("Hot*") > 0, mode == "644") << mode;
  }
}

}  // namespace
}  // namespace isoprof::test
