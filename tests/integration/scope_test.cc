// --all and --name, each in a pid namespace that holds only what the test starts. Cgroups and the
// kernel's threads are tested in a guest, by tests/kernels/init.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class WideScope : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_BPF();
    REQUIRE_NAMESPACES();
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
  }

  // In the script, `record OPTIONS` starts the recorder, and `finish` ends it.
  Outcome Run(const std::string& script) {
    const std::string start = R"(set -e
      record() {
        "$ISOPROF" record -o run.isoprof -o run.folded "$@" & recorder=$!
        until "$ISOPROF" report run.isoprof.partial 2>&1 | grep -q bpf; do kill -0 $recorder; sleep 0.02; done
      }
      finish() { kill -TERM $recorder; wait $recorder; }
      )";
    return MustRun(
        {"unshare", "--pid", "--mount-proc", "--kill-child", "bash", "-c", start + script},
        {.env = {{"ISOPROF", Isoprof()}, {"SPLIT", Program("split")}}, .folder = dir_.path()});
  }

  Report By(const std::string& what, const Words& more = {}) const {
    return ReadReport(dir_ / "run.isoprof", Words{"--by", what} + more);
  }

  // Of the processes of that name.
  Folded StacksOf(const std::string& name) const {
    MustRun(
        {Isoprof(), "export", dir_ / "run.isoprof", "-o", dir_ / "part.folded", "--process", name});
    return ReadFolded(dir_ / "part.folded");
  }

  TempDir dir_;
};

bool IsWholeSplit(const FoldedStack& stack) {
  return Matches(stack.frames[0], "_start*") && stack.HasCalls({"main*", "Hot*"});
}

TEST_F(WideScope, AllHasOlderAndLaterProcessesAndNoneOfAnotherNamespace) {
  for (const char* name : {"older", "later", "outsider"}) CopyFile(Program("split"), dir_ / name);
  const Process outsider({dir_ / "outsider", "100"});
  const Outcome outcome = Run(R"(
      ./older 100 &
      until [[ $(</proc/$!/comm) == older ]]; do sleep 0.01; done
      record --all
      ./later 1.5
      finish)");
  const Report report = By("process");
  EXPECT_EQ(report.rate_hz, 99);
  EXPECT_EQ(report.samples + report.lost, report.taken);
  EXPECT_EQ(report.Sum("outsider").self_s, 0);
  EXPECT_NEAR(report.Sum("later").self_s, Printed(outcome.out, "total"), 0.3) << kStatistical;
  for (const char* name : {"older", "later"})
    EXPECT_GT(StacksOf(name).Share(IsWholeSplit), 0.95) << kStatistical << name;
}

TEST_F(WideScope, ProcessesOfFiveMillisecondsHaveTheirNames) {
  // Each has gone before the recorder looks, and only root can read its file. Its parent
  // lasts, and so tells whose it was.
  std::filesystem::create_directory(dir_ / "private");
  std::filesystem::permissions(dir_ / "private", std::filesystem::perms::owner_all);
  CopyFile(Program("split"), dir_ / "private/brief");
  for (const std::string scope : {"--all", "--name brief"}) {
    const Outcome outcome = Run("record -F 2000 " + scope + R"(
        for _ in {1..150}; do private/brief 0.003; done >times
        awk '/^Hot/ { sum += $2 } END { print "hot", sum }' times
        finish)");
    const Folded stacks = StacksOf("brief");
    const double hot_s = Printed(outcome.out, "hot");
    EXPECT_NEAR(stacks.Where(IsWholeSplit).Seconds(), hot_s, 0.1 * hot_s)
        << kStatistical << scope << stacks.Heaviest();
    EXPECT_EQ(stacks.With("brief+0x*").Seconds(), 0)
        << scope << stacks.With("brief+0x*").Heaviest() << outcome.err;
  }
}

TEST_F(WideScope, ANameTakesItsProcessesFromOneExecToTheNext) {
  for (const char* name : {"Worker-1", "worker-with-a-long-name", "decoy"})
    CopyFile(Program("split"), dir_ / name);
  CopyFile("/bin/bash", dir_ / "worker-sh");
  const Outcome outcome = Run(R"(
      ./decoy 100 >/dev/null &
      record --name ' worker-[0-9]' --name worker-with-a-long-name --name '*-s?'
      ./Worker-1 0.3; ./worker-with-a-long-name 0.1 >/dev/null
      ./worker-sh -c 'for ((i = 0; i < 30000; i++)); do :; done; ./decoy 0.1; exec ./decoy 0.1' >/dev/null
      perl -e '$0 = "worker-2"; $sum += $_ for 1 .. 3e6; $0 = "renamed"; $sum += $_ for 1 .. 3e6'
      finish)");
  EXPECT_THAT(outcome.err, HasSubstr("no such process runs yet"));
  const Report report = By("process");
  EXPECT_EQ(report.samples + report.lost, report.taken);
  // The time under another name is not lost either.
  EXPECT_LT(report.lost, 30U) << kStatistical;
  EXPECT_NEAR(report.Sum("Worker-1").self_s, Printed(outcome.out, "total"), 0.06) << kStatistical;
  for (const char* name : {"worker-with-a-l", "worker-sh"})
    EXPECT_GT(report.Sum(name).self_s, 0) << name;
  for (const char* name : {"decoy", "bash", "perl"}) EXPECT_EQ(report.Sum(name).self_s, 0) << name;
  // A tick may fall inside an exec, before the new name is known.
  EXPECT_LT(report.Sum("[unknown]").self_s, 0.005) << kStatistical;
  // It took the name without an exec, and stays a target after it has given it up.
  for (const char* title : {"worker-2", "renamed"})
    EXPECT_GT(By("title").Sum(title).self_s, 0) << title;
  EXPECT_GT(ReadFolded(dir_ / "run.folded").Share("Perl_runops_standard"), 0);
}

TEST_F(WideScope, ATickInsideAnExecKeepsNoProcessOfAnotherName) {
  CopyFile(Program("split"), dir_ / "decoy");
  CopyFile("/bin/bash", dir_ / "worker-sh");
  Run(R"(
      record -F 10000 --name worker-sh
      for _ in {1..300}; do ./worker-sh -c 'exec ./decoy 0.001'; done >/dev/null
      finish)");
  const Report report = By("process", {"-n0"});
  EXPECT_GT(report.Sum("worker-sh").self_s, 0);
  EXPECT_EQ(report.Sum("decoy").self_s, 0);
}

TEST_F(WideScope, ATitleIsTheFirstArgumentAloneAndAtMost64Bytes) {
  const std::string start = "server: " + std::string(55, 'x');
  Run(R"(
      (exec -a 'server: asleep' sleep 100 123456) &
      record --all --mode wall -F 500
      (exec -a ')" +
      start + R"(é and more' perl -e '$sum += $_ for 1 .. 3e6' secret)
      perl -e 'for $state ("reading", "writing") { $0 = "server: $state"; $sum += $_ for 1 .. 3e6 }'
      finish)");
  const Report titles = By("title");
  for (const std::string& title :
       Words{start, "server: asleep", "server: reading", "server: writing"})
    EXPECT_GT(titles.Sum(title).self_s, 0) << title;
  for (const char* leak : {"*secret*", "*123456*", "*more*"}) EXPECT_EQ(titles.Sum(leak).self_s, 0);
  EXPECT_THAT(MustRun({Isoprof(), "report", dir_ / "run.isoprof", "--by", "process"}).out,
              HasSubstr("server: asleep"));
  const Report chosen = By("process", {"--title", "server: asleep"});
  ASSERT_EQ(chosen.rows.size(), 1U);
  EXPECT_EQ(chosen.rows[0].name, "sleep");
}

TEST_F(WideScope, MoreVmsThanDescriptorsHaveTheirScriptFrames) {
  WriteFile(dir_ / "vm.lua", R"(
      local function answer() local sum = 0; for i = 1, 300000 do sum = sum + i % 7 end; return sum end
      print(); io.stdout:flush(); io.read(); answer(); print(); io.stdout:flush(); io.open("end"):read())");
  const Outcome outcome = Run(R"sh(
      mkfifo in out end; exec 3<>in 4<>out 5<>end
      for _ in {1..700}; do lua5.4 vm.lua <in >out & read -r _ <&4; done
      record --name 'lua*'
      # The recorder comes to rest once it has met them all.
      switches() { awk '/^voluntary/ { print $2 }' /proc/$recorder/status; }
      for ((before = -99, now = $(switches); now - before > 20; before = now, now = $(switches))); do sleep 1; done
      for _ in {1..700}; do echo >&3; read -r _ <&4; done
      echo descriptors $(ls /proc/$recorder/fd | wc -l)
      finish)sh");
  EXPECT_LT(Printed(outcome.out, "descriptors"), 600);
  const Folded running = ReadFolded(dir_ / "run.folded").With("lua_pcallk");
  EXPECT_GT(running.Share("answer*"), 0.9) << kStatistical << running.Heaviest();
}

TEST(IdleTarget, LetsTheRecorderSleep) {
  REQUIRE_BPF();
  const Process target({"sleep", "100"});
  const TempDir dir;
  Process recorder(
      {Isoprof(), "record", "-o", dir / "run.isoprof", "-p", std::to_string(target.pid())});
  ASSERT_TRUE(WaitUntil([&] {
    return RunCommand({Isoprof(), "report", dir / "run.isoprof.partial"}).code == 0;
  }));
  const auto wakings = [&] {
    const std::string status = ReadFile("/proc/" + std::to_string(recorder.pid()) + "/status");
    return std::stoi(status.substr(status.find("\nvoluntary_ctxt_switches:") + 25));
  };
  MustRun({"sleep", "1"});
  const int before = wakings();
  MustRun({"sleep", "1"});
  EXPECT_LT(wakings() - before, 30);
  target.Signal(SIGKILL);
  EXPECT_EQ(recorder.Wait().code, 0);
}

TEST(WideScopeMisuse, IsRefusedBeforeAnythingIsSampled) {
  const TempDir dir;
  for (const auto& [words, message] : std::vector<std::pair<Words, std::string>>{
           {{"--name", "x", "--", "true"}, "both a command and --name"},
           {{"--name", "x", "-p", "1"}, "both -p and --name"},
           {{"--name", "x", "--cgroup", "y"}, "both --cgroup and --name"},
           {{"--name", " "}, "--name: it is empty"},
           {{"--name", "x", "--backend", "fallback"}, "take the bpf backend"},
           {{"--keep-files", "2", "--", "true"}, "goes with --rotate"},
           {{"--keep-files", "0", "--rotate", "1s", "--", "true"}, "from 1 to"}}) {
    const Outcome outcome = RunCommand(Words{Isoprof(), "record"} + words, {.folder = dir.path()});
    EXPECT_EQ(outcome.code, 125) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_THAT(outcome.err, Not(HasSubstr("recorded")));
  }
  EXPECT_EQ(dir.List(), Words());
  const Outcome top = RunCommand({Isoprof(), "top"});
  EXPECT_EQ(top.code, 2);
  EXPECT_THAT(top.err, HasSubstr("isoprof top -p PID"));
}

}  // namespace
}  // namespace isoprof::test
