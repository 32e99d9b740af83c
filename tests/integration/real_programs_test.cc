// Stock programs of the distribution, built without frame pointers, give whole stacks.
#include <unistd.h>

#include <iostream>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

// Inside exec and exit a task has no user stack.
bool HasNoUserStack(const FoldedStack& stack) {
  return stack.UserFrames().empty() &&
         (stack.Has("*exec*_[k]") || stack.Has("do_exit_[k]") || stack.Has("do_group_exit_[k]"));
}

// A stripped program's _start has no name, so it is known by what it calls.
bool ReachesRoot(const FoldedStack& stack) {
  const Words& frames = stack.frames;
  if (stack.Has("[truncated]") || stack.Has("[lost]")) return false;
  for (const char* root :
       {"_start", "_start (*)", "_dl_start_user", "*clone", "*clone3", "thread_start"}) {
    if (Matches(frames[0], root)) return true;
  }
  return frames.size() > 1 && Matches(frames[0], "*+0x*") &&
         (Matches(frames[1], "__libc_start_main*") || frames[1] == "_dl_start" ||
          frames[1] == "_dl_init");
}

void ExpectWholeStacks(const Folded& all) {
  const Folded user = all.Where([](const FoldedStack& stack) { return !HasNoUserStack(stack); });
  std::cout << "whole stacks: " << 100 * user.Share(ReachesRoot) << "% of " << user.Seconds()
            << " s\n";
  EXPECT_GT(user.Seconds(), 0.3);
  EXPECT_GE(user.Share(ReachesRoot), 0.995)
      << kStatistical
      << user.Where([](const FoldedStack& stack) { return !ReachesRoot(stack); }).Heaviest();
}

TEST(RealPrograms, Sqlite) {
  REQUIRE_BPF();
  std::string sql = ReadFile(Workload("heavy.sql"));
  sql.replace(sql.find("1200000"), 7, "600000");  // rows
  const Recorded run({"sqlite3", ":memory:"}, {}, {.input = sql});
  ExpectWholeStacks(run.folded);
  EXPECT_GT(run.folded.Share([](const FoldedStack& stack) {
    return stack.HasCalls({"sqlite3_step", "sqlite3VdbeExec"});
  }),
            0.9)
      << kStatistical << run.folded.Heaviest();
}

TEST(RealPrograms, Redis) {
  REQUIRE_BPF();
  const TempDir dir;
  const std::string socket = dir / "socket";
  // One binary is both programs, and goes by the name that it is called by.
  ASSERT_EQ(symlink("/usr/bin/redis-check-rdb", (dir / "redis-server").c_str()), 0);
  Process recorder({Isoprof(), "record", "-o", dir / "redis.folded", "--", dir / "redis-server",
                    "--port", "0", "--unixsocket", socket, "--dir", dir.path(), "--save", ""});
  ASSERT_TRUE(WaitUntil([&] {
    return RunCommand({"redis-cli", "-s", socket, "ping"}).code == 0;
  })) << recorder.err();
  const auto server_seconds = [&] {
    const std::string info = MustRun({"redis-cli", "-s", socket, "info", "cpu"}).out;
    return std::stod(info.substr(info.find("used_cpu_user:") + 14));
  };
  while (server_seconds() < 1) {
    MustRun({"redis-benchmark", "-s", socket, "-q", "-n", "50000", "-P", "16", "-r", "100000", "-t",
             "set,get,zadd,lpush"});
  }
  MustRun({"redis-cli", "-s", socket, "shutdown", "nosave"});
  ASSERT_EQ(recorder.Wait().code, 0) << recorder.err();
  const Folded folded = ReadFolded(dir / "redis.folded");
  ExpectWholeStacks(folded);
  EXPECT_GT(folded.Share("aeMain"), 0.9) << kStatistical << folded.Heaviest();
}

TEST(RealPrograms, Lua) {
  REQUIRE_BPF();
  const Recorded run({"lua5.4", Workload("lua_mix.lua"), "1.5"});
  ExpectWholeStacks(run.folded);
  EXPECT_GT(run.folded.Share("lua_pcallk"), 0.9) << kStatistical << run.folded.Heaviest();
  // The interpreter's loop has no symbol, and its samples must still fall into one function.
  EXPECT_GT(ReadReport(run.recording).rows.at(0).self_s, run.folded.Seconds() / 2) << kStatistical;
}

TEST(RealPrograms, Python) {
  REQUIRE_BPF();
  const Recorded run({"/usr/bin/python3", Workload("py_mix.py"), "1.5"});
  ExpectWholeStacks(run.folded);
  EXPECT_GT(run.folded.Share("_PyEval_EvalFrameDefault"), 0.9)
      << kStatistical << run.folded.Heaviest();
}

TEST(RealPrograms, CompilerWithItsChildren) {
  REQUIRE_BPF();
  const TempDir dir;
  const Recorded run(
      {"g++", "-std=c++20", "-O2", "-c", Workload("compile_me.cc"), "-o", dir / "o"});
  ExpectWholeStacks(run.folded);
  EXPECT_GT(ReadReport(run.recording, {"--by", "thread"}).Sum("*cc1plus*").self_s,
            0.8 * run.folded.Seconds())
      << kStatistical;
}

}  // namespace
}  // namespace isoprof::test
