// How `record` treats its command, its files and its user, when things go well and when not.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Words Record(const Words& arguments) { return Words{Isoprof(), "record"} + arguments; }
Words Shell(const std::string& script) { return {"--", "sh", "-c", script}; }
bool Contains(const std::string& text, const char* part) { return text.find(part) != text.npos; }

// A pseudo-terminal, with the test at its keyboard and screen.
class Terminal {
 public:
  Terminal() { EXPECT_TRUE(master_ >= 0 && grantpt(master_) == 0 && unlockpt(master_) == 0); }
  ~Terminal() { close(master_); }

  Words InForeground(const Words& command) const {
    return Words{"sh", "-c", R"(TERM=xterm exec setsid --wait --ctty "$@" <>"$0" >&0 2>&0)",
                 ptsname(master_)} +
           command;
  }
  void PressCtrlC() const { EXPECT_EQ(write(master_, "\x03", 1), 1); }
  const std::string& Screen() {
    char bytes[4096];
    for (ssize_t count; (count = read(master_, bytes, sizeof bytes)) > 0;) {
      screen_.append(bytes, count);
    }
    return screen_;
  }
  bool Shows(const char* text) {
    return WaitUntil([&] { return Contains(Screen(), text); });
  }

 private:
  int master_ = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  std::string screen_;
};

class Refusal : public testing::Test {
 protected:
  void Expect(const Words& arguments, int code, const std::string& cause) {
    SCOPED_TRACE(testing::PrintToString(arguments));
    const Words before = dir.List();
    const Outcome outcome = RunCommand(Record(arguments), here);
    EXPECT_EQ(outcome.code, code);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(dir.List(), before);
  }

  TempDir dir;
  RunOptions here{.folder = dir.path()};
  const Words touch = {"--", "touch", "ran"};
};

TEST_F(Refusal, OfOutputs) {
  ASSERT_EQ(mkdir((dir / "folder.json").c_str(), 0777), 0);
  ASSERT_EQ(symlink(".", (dir / "link").c_str()), 0);
  Expect(Words{"-o", "a.xyz"} + touch, 125, ".folded");
  Expect(Words{"-o", "a.json", "-o", "link/./a.json"} + touch, 125, "the same file");
  Expect(Words{"-o", "a.isoprof", "-o", "none/a.json"} + touch, 125, "No such file");
  Expect(Words{"-o", "folder.json"} + touch, 125, "it is a folder");
}

TEST_F(Refusal, OfCommandsLeavesTheOlderFile) {
  WriteFile(dir / "profile.isoprof", "older");
  WriteFile(dir / "plain", "");
  Expect({"--", "no-such-command"}, 127, "command not found");
  Expect({"--", "./none"}, 127, "No such file");
  Expect({"--", "plain"}, 127, "write ./plain");
  Expect({"--", "./plain"}, 126, "not executable");
  Expect({"--", "/"}, 126, "directory");
  EXPECT_EQ(ReadFile(dir / "profile.isoprof"), "older");
}

TEST_F(Refusal, OfProgramsThatOnlyExecRejects) {
  REQUIRE_BPF();
  WriteFile(dir / "crlf", "#!/bin/sh\r\ntrue\r\n");
  WriteFile(dir / "junk", std::string(64, '\0'));
  MustRun({"chmod", "+x", "crlf", "junk"}, here);
  Expect({"--", "./crlf"}, 127, "CRLF");
  Expect({"--", "./junk"}, 126, "format");
}

TEST_F(Refusal, OfProcesses) {
  Expect({"-p", "4194303"}, 125, "no such process");
  std::thread([&] {
    Expect({"-p", std::to_string(gettid())}, 125, "thread of process " + std::to_string(getpid()));
  }).join();
  Process zombie({"true"});
  zombie.Wait();
  Expect({"-p", std::to_string(zombie.pid())}, 125, "already ended");
}

// A folder for a script to run in, and ways to wait for it and for its recorder.
struct Workplace {
  // A script that is busy until LetEnd(), and then exits with 7.
  std::string Busy(const std::string& first = ":") {
    WriteFile(dir / "hold", "");
    return first + "; echo $$; while [ -e hold ]; do :; done; echo survived; exit 7";
  }
  void LetEnd() { ASSERT_EQ(unlink((dir / "hold").c_str()), 0); }
  static pid_t AwaitWork(const Process& process) {
    EXPECT_TRUE(WaitUntil([&] { return Contains(process.out(), "\n"); })) << process.err();
    const pid_t pid = std::stoi(process.out());
    WaitForCpu(pid, 0.1);
    return pid;
  }
  bool Appears(const std::string& name) {
    return WaitUntil([&] { return Exists(dir / name); });
  }
  uint64_t Samples(const std::string& name) { return ReadReport(dir / name).samples; }
  bool GetsSamples(const std::string& name) {
    return WaitUntil([&] { return FileSize(dir / name) > 1000 && Samples(name) > 0; });
  }

  TempDir dir;
  RunOptions here{.folder = dir.path()};
};

class Manners : public BothBackends, protected Workplace {
 protected:
  static Words Record(const Words& arguments) {
    return Words{Isoprof(), "record", "--backend", GetParam()} + arguments;
  }
};

ON_BOTH_BACKENDS(Manners);

// The fallback attaches only to programs that link the library.
class MannersOfBpf : public testing::Test, protected Workplace {
 protected:
  void SetUp() override { REQUIRE_BPF(); }
};

TEST_P(Manners, StreamsAndExitCodePassThrough) {
  here.input = "in\n";
  const Outcome outcome = RunCommand(Record(Words{"-q"} + Shell("cat; echo e >&2; exit 42")), here);
  EXPECT_EQ(outcome.code, 42);
  EXPECT_EQ(outcome.out, "in\n");
  EXPECT_EQ(outcome.err, "e\n");
  EXPECT_EQ(RunCommand(Record(Shell("kill -KILL $$")), here).code, 128 + SIGKILL);
  WriteFile(dir / "script", "exit $1\n");
  MustRun({"chmod", "+x", "script"}, here);
  EXPECT_EQ(RunCommand(Record({"--", "./script", "9"}), here).code, 9);
}

TEST_P(Manners, CommandInheritsWhatItWouldWithoutUs) {
  const std::string script =
      "ulimit -Sn 200; exec env --ignore-signal=HUP,CHLD --block-signal=TERM \"$@\" 7<. <&- 2>&-";
  const Words unusual = {"sh", "-c", script, "sh"};
  for (const Words& probe : {Words{"grep", "^Sig[BI]", "/proc/self/status"},
                             Words{"cat", "/proc/self/limits"}, Words{"ls", "/proc/self/fd"}}) {
    EXPECT_EQ(MustRun(unusual + Record(Words{"--"} + probe), here).out,
              MustRun(unusual + probe, here).out);
    EXPECT_EQ(ReadReport(dir / "profile.isoprof").backend, GetParam());
  }
}

TEST_P(Manners, SummaryAndOnlyTheFilesAskedFor) {
  const Outcome outcome =
      MustRun(Record({"-o", "a.json", "-o", "b.folded", "--", Program("split"), "0.2"}), here);
  EXPECT_THAT(dir.List(), ElementsAre("a.json", "b.folded"));
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr(GetParam() + " backend"), HasSubstr(" 0 lost"),
                    HasSubstr("second of CPU time"), ContainsRegex("sampled of 2[0-9.]+ ms used"),
                    HasSubstr("% whole"), HasSubstr("% of frames named"), HasSubstr("a.json ("),
                    Not(HasSubstr("\r"))));
}

TEST_F(MannersOfBpf, NoSamplesIsExplained) {
  Process sleeper({"sleep", "600"});
  const std::string pid = std::to_string(sleeper.pid());
  ASSERT_TRUE(WaitUntil([&] { return Contains(ReadFile("/proc/" + pid + "/stat"), ") S "); }));
  EXPECT_THAT(MustRun(Record({"-d", "50ms", "-p", pid}), here).err, HasSubstr("was waiting"));
}

TEST_P(Manners, DurationWritesTheFilesAndThenWaits) {
  Process record(Record(Words{"-d", "200ms"} + Shell(Busy())), here);
  ASSERT_TRUE(Appears("profile.isoprof"));
  EXPECT_GT(Samples("profile.isoprof"), 0u);
  EXPECT_TRUE(record.Running());
  LetEnd();
  EXPECT_EQ(record.Wait().code, 7);
}

TEST_P(Manners, SignalsAreForwardedAndLeaveCompleteFiles) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const std::string name = std::to_string(number) + ".folded";
    Process record(Words{"env", "--default-signal"} + Record(Words{"-o", name} + Shell(Busy())),
                   here);
    AwaitWork(record);
    record.Signal(number);
    EXPECT_EQ(record.Wait().code, 128 + number);
    EXPECT_GT(ReadFolded(dir / name).Seconds(), 0.05) << kStatistical;
  }
}

TEST_P(Manners, CommandThatIgnoresTheSignalDoesNotHoldBackTheFiles) {
  Process record(Record(Shell(Busy("trap '' TERM"))), here);
  AwaitWork(record);
  record.Signal(SIGTERM);
  ASSERT_TRUE(Appears("profile.isoprof"));
  LetEnd();
  EXPECT_EQ(record.Wait().code, 7);
}

TEST_P(Manners, CtrlCReachesTheCommandOnceAndTheSecondAborts) {
  Terminal terminal;
  const Words command = Record(Shell(Busy("trap 'echo >>heard' INT")));
  Process record(terminal.InForeground(Words{"env", "--default-signal"} + command), here);
  ASSERT_TRUE(terminal.Shows("\n"));  // the command has set its trap
  ASSERT_TRUE(terminal.Shows("samples (Ctrl-C ends it)\x1b[K\r")) << terminal.Screen();
  terminal.PressCtrlC();
  ASSERT_TRUE(terminal.Shows("waiting for the command")) << terminal.Screen();
  EXPECT_GT(Samples("profile.isoprof"), 0u);
  ASSERT_TRUE(WaitUntil([&] { return FileSize(dir / "heard") > 0; }));
  EXPECT_EQ(ReadFile(dir / "heard"), "\n");
  terminal.PressCtrlC();
  EXPECT_EQ(record.Wait().code, 128 + SIGINT);
}

TEST_F(MannersOfBpf, RunningProcessesAreNeverSignalledAndTheLastEndsTheRecording) {
  Process busy({"sh", "-c", Busy()}, here);
  Process idle({"sleep", "600"});
  const Words pids = {"-p", std::to_string(idle.pid()) + "," + std::to_string(busy.pid())};
  Process stopped(Record(pids + Words{"-o", "a.isoprof"}), here);
  Process patient(Record(pids + Words{"-o", "b.isoprof"}), here);
  ASSERT_TRUE(GetsSamples("a.isoprof.partial") && GetsSamples("b.isoprof.partial"));
  stopped.Signal(SIGTERM);
  EXPECT_EQ(stopped.Wait().code, 0);
  LetEnd();
  EXPECT_EQ(busy.Wait().code, 7);
  EXPECT_TRUE(idle.Running() && patient.Running());
  idle.Signal(SIGKILL);
  EXPECT_EQ(patient.Wait().code, 0);
  EXPECT_THAT(dir.List(), ElementsAre("a.isoprof", "b.isoprof"));
}

TEST_P(Manners, CommandAndRecordingSurviveOurDeath) {
  Process record(Record(Shell(Busy())), here);
  ASSERT_TRUE(GetsSamples("profile.isoprof.partial"));
  record.Signal(SIGKILL);
  record.Wait();
  LetEnd();
  EXPECT_TRUE(WaitUntil([&] { return Contains(record.out(), "survived"); }));
  EXPECT_GT(Samples("profile.isoprof.partial"), 0u);
}

TEST_P(Manners, FailedWriteIsSaidAtOnceAndHarmsNothing) {
  WriteFile(dir / "a.json", "older");
  Process record(Record(Words{"-q", "-o", "a.json"} + Shell(Busy())), here);
  ASSERT_TRUE(GetsSamples("a.json.isoprof.partial"));
  const rlimit full{1000, 1000};
  ASSERT_EQ(prlimit(record.pid(), RLIMIT_FSIZE, &full, nullptr), 0);
  ASSERT_TRUE(WaitUntil([&] { return Contains(record.err(), "is in a.json.isoprof.partial"); }));
  LetEnd();
  EXPECT_EQ(record.Wait().code, 125);
  EXPECT_THAT(record.out(), HasSubstr("survived"));
  EXPECT_EQ(ReadFile(dir / "a.json"), "older");
  EXPECT_GT(Samples("a.json.isoprof.partial"), 0u);
}

TEST_P(Manners, FailedExportReplacesNoFile) {
  WriteFile(dir / "a.json", "older");
  MustRun({"mkdir", "gone"}, here);
  const Outcome outcome =
      RunCommand(Record({"-o", "a.json", "-o", "gone/b.json", "--", "rmdir", "gone"}), here);
  EXPECT_EQ(outcome.code, 125);
  EXPECT_EQ(ReadFile(dir / "a.json"), "older");
  EXPECT_THAT(dir.List(), ElementsAre("a.json", "a.json.isoprof.partial"));
}

TEST_F(MannersOfBpf, DoctorNamesTheBackendOrTheCure) {
  EXPECT_THAT(MustRun({Isoprof(), "doctor"}).out, HasSubstr("will use the bpf backend"));
  REQUIRE_ROOT();
  const Outcome outcome = RunCommand({Staged(Isoprof()), "doctor"}, {.user = "nobody"});
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, HasSubstr("will use the fallback backend"));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("obstacle"), HasSubstr("cure"), HasSubstr("sudo")));
}

}  // namespace
}  // namespace isoprof::test
