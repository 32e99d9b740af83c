// The times and counts in a recording are true, and it stays small and readable.
#include <sched.h>

#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

TEST(Times, EachPartOfASplitGetsItsOwn) {
  REQUIRE_BPF();
  const Recorded run({Program("split"), "2"}, {kFast});
  const Report report = ReadReport(run.recording);
  EXPECT_EQ(report.backend, "bpf");
  EXPECT_LE(report.lost, TicksLostToHost(report));
  for (const char* part : {"HotThree", "HotOne"}) {
    ExpectWithin5Percent(part, report.Sum(part).total_s, Printed(run.outcome.out, part));
    EXPECT_NEAR(run.folded.With(part).Seconds(), report.Sum(part).total_s, 0.001);
  }
}

// So small a ring wakes the recorder at every tick, and it may be done before the next.
TEST(Times, LeaveOutTheWorkOfARecorderOnTheSameCpu) {
  REQUIRE_BPF();
  const TempDir dir;
  const Outcome outcome =
      MustRun({"taskset", "-c", std::to_string(sched_getcpu()), Isoprof(), "record", kFast,
               "--buffer-size", "256K", "-o", dir / "out.folded", Program("split"), "1"});
  ExpectWithin5Percent("kept and lost", ReadFolded(dir / "out.folded").Seconds(),
                       Printed(outcome.out, "total"));
}

TEST(Times, EachThreadAndChildGetsItsOwn) {
  REQUIRE_BPF();
  const Recorded run({Program("family"), "8", "0.4"}, {kFast});
  const Report threads = ReadReport(run.recording, {"--by", "thread"});
  for (int i = 0; i < 8; ++i) {
    const std::string name = "worker-" + std::to_string(i);
    ExpectWithin5Percent(name, threads.Sum("*" + name + "*").self_s,
                         Printed(run.outcome.out, name));
  }
  ExpectWithin5Percent("child", run.folded.With("InChild").Seconds(),
                       Printed(run.outcome.out, "InChild"));
  EXPECT_GE(run.folded.With("InThread").Share("start_thread"), 0.995) << kStatistical;
  EXPECT_GE(run.folded.With("InChild").Share("_start"), 0.995) << kStatistical;
  EXPECT_LE(run.folded.Share("[truncated]"), 0.005)
      << kStatistical << run.folded.With("[truncated]").Heaviest();
}

TEST(Attach, RecordsOnlyItsTargetsAndLeavesThemRunning) {
  REQUIRE_BPF();
  const Process first({Program("split"), "100"});
  const Process second({Program("recursion"), "10", "100"});
  const Process bystander({Program("places"), "inlined", "100"});
  const TempDir dir;
  MustRun({Isoprof(), "record", "-o", dir / "out.folded", "-d", "1s", "-p",
           std::to_string(first.pid()) + "," + std::to_string(second.pid())});
  EXPECT_TRUE(first.Running());
  EXPECT_TRUE(second.Running());
  const Folded folded = ReadFolded(dir / "out.folded");
  EXPECT_GT(folded.Share("HotThree"), 0) << folded.Heaviest();
  EXPECT_GT(folded.Share("Recurse"), 0) << folded.Heaviest();
  EXPECT_EQ(folded.Share("InInlined"), 0);
  EXPECT_GE(folded.Share("_start (*_program)"), 0.995) << kStatistical << folded.Heaviest();
}

TEST(Attach, FindsThreadsThatAlreadyRun) {
  REQUIRE_BPF();
  const Process target({Program("family"), "2", "100"});
  WaitForCpu(target.pid(), 0.2);
  Attached attached(target);
  WaitForCpu(target.pid(), 0.3);
  attached.Stop();
  const Report threads = ReadReport(attached.recording, {"--by", "thread"});
  EXPECT_GT(threads.Sum("*worker-0*").self_s, 0);
  EXPECT_GT(threads.Sum("*worker-1*").self_s, 0);
  EXPECT_LE(threads.truncated, threads.samples / 200) << kStatistical;
}

TEST(Attach, NamesThreadsOfACrowdThatEndBeforeTheirSamplesAreRead) {
  REQUIRE_BPF();
  const Process target({"/usr/bin/python3", "-uc", R"(import signal, threading, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
go = threading.Event()
def work():
    go.wait()
    while time.thread_time() < 0.1: pass
worker = threading.Thread(target=work)
worker.start()
with open(f"/proc/self/task/{worker.native_id}/comm", "w") as comm: comm.write("worker")
for _ in range(300): threading.Thread(target=time.sleep, args=[600]).start()
print("ready")
while not signal.sigpending(): pass
go.set()
worker.join()
print("done"))"});
  ASSERT_TRUE(WaitUntil([&] { return target.out() == "ready\n"; })) << target.err();
  Attached attached(target);
  attached.recorder.Signal(SIGSTOP);
  target.Signal(SIGUSR1);
  ASSERT_TRUE(WaitUntil([&] { return target.out().ends_with("done\n"); })) << target.err();
  attached.recorder.Signal(SIGCONT);
  attached.Stop();
  EXPECT_GT(ReadReport(attached.recording, {"--by", "thread"}).Sum("*worker*").self_s, 0.05)
      << kStatistical;
}

TEST(Loss, IsCountedAndShownInEveryOutput) {
  REQUIRE_BPF();
  const Process target({Program("split"), "100"});
  target.Signal(SIGSTOP);
  const TempDir dir;
  const std::string recording = dir / "out.isoprof";
  Process recorder({Isoprof(), "record", kFast, "--buffer-size", "16K", "-o", recording, "-o",
                    dir / "out.folded", "-o", dir / "out.json", "-p",
                    std::to_string(target.pid())});
  // The target stands still until sampling has begun, so all its time from then on is taken.
  // The file opens before that, but only then names its backend.
  const std::string partial = recording + ".partial";
  ASSERT_TRUE(WaitUntil([&] {
    return RunCommand({Isoprof(), "report", partial}).code == 0 &&
           !ReadReport(partial).backend.empty();
  })) << recorder.err();
  const double before_s = CpuSeconds(target.pid());
  target.Signal(SIGCONT);
  WaitForCpu(target.pid(), 0.2);
  recorder.Signal(SIGSTOP);
  WaitForCpu(target.pid(), 1);
  recorder.Signal(SIGCONT);
  WaitForCpu(target.pid(), 0.2);
  target.Signal(SIGSTOP);
  recorder.Signal(SIGINT);
  const Outcome outcome = recorder.Wait();
  const double true_s = CpuSeconds(target.pid()) - before_s;

  const Report report = ReadReport(recording);
  EXPECT_GT(report.lost, 500) << kStatistical;
  EXPECT_EQ(report.samples + report.lost, report.taken);
  ExpectWithin5Percent("kept and lost", (report.samples + report.lost) / report.rate_hz, true_s);
  const Folded folded = ReadFolded(dir / "out.folded");
  EXPECT_GT(folded.With("[lost]").Seconds(), 0.5) << kStatistical;
  ExpectWithin5Percent("folded", folded.Seconds(), true_s);
  const auto tells_count = [&](std::string text) {
    std::erase(text, ',');
    return Matches(text, "* " + std::to_string(report.lost) + " lost*");
  };
  EXPECT_PRED1(tells_count, outcome.err);
  EXPECT_PRED1(tells_count, MustRun({Isoprof(), "report", recording}).out);
  EXPECT_EQ(nlohmann::json::parse(ReadFile(dir / "out.json")).at("otherData").at("lost"),
            report.lost);
}

TEST(Loss, AKilledRecorderLeavesAFileThatOpens) {
  REQUIRE_BPF();
  const Process target({Program("split"), "100"});
  Attached attached(target);
  ASSERT_TRUE(WaitUntil([&] { return attached.SamplesOnDisk() > 500; }));
  attached.recorder.Signal(SIGKILL);
  ASSERT_EQ(attached.recorder.Wait().code, 128 + SIGKILL);
  EXPECT_FALSE(Exists(attached.recording));
  const Report report = ReadReport(attached.partial);
  EXPECT_GT(report.samples, 500);
  EXPECT_GT(report.Sum("HotThree").total_s, 0.2);
  WaitForCpu(target.pid(), 0.05);
}

// Two runs of one program hold the same stacks, so they differ by the samples alone.
TEST(Size, ASampleTakes16BytesAtMost) {
  REQUIRE_BPF();
  const Recorded shorter({Program("recursion"), "36", "0.3"});
  const Recorded longer({Program("recursion"), "36", "2"});
  const double bytes = static_cast<double>(FileSize(longer.recording)) -
                       static_cast<double>(FileSize(shorter.recording));
  const uint64_t samples =
      ReadReport(longer.recording).samples - ReadReport(shorter.recording).samples;
  std::cout << "bytes a sample: " << bytes / samples << "\n";
  EXPECT_GT(samples, 1000) << kStatistical;
  EXPECT_LE(bytes / samples, 16);
}

// The high rate gives as many samples as a minute at the default one would.
TEST(Footprint, IsSmallAndFlatAtTenTimesTheDuration) {
  REQUIRE_BPF();
  const auto peak_mb = [](const std::string& seconds) {
    const TempDir dir;
    const Recorded run({Program("split"), seconds}, {"-F", "10000", "-o", dir / "trace.json"});
    std::cout << "peak over " << seconds << " s: " << run.outcome.peak_bytes / 1e6 << " MB\n";
    return run.outcome.peak_bytes / 1e6;
  };
  const double shorter = peak_mb("0.6");
  const double longer = peak_mb("6");
  EXPECT_LT(longer, 100);
  EXPECT_LT(longer, shorter + 4);
}

// The compiler is no child of the recorder, so that its own memory is not counted.
TEST(Footprint, IsSmallOnALargeProgram) {
  REQUIRE_BPF();
  const TempDir dir;
  Process shell(
      {"sh", "-c", "until [ -e go ]; do :; done; g++ -O2 -c \"$0\"", Workload("compile_me.cc")},
      {.folder = dir.path()});
  Attached attached(shell, {"-o", dir / "trace.json"});
  WriteFile(dir / "go", "");
  ASSERT_EQ(shell.Wait().code, 0) << shell.err();
  const Outcome outcome = attached.recorder.Wait();
  EXPECT_GT(ReadReport(attached.recording, {"--by", "thread"}).Sum("*cc1plus*").self_s, 0.1);
  std::cout << "peak: " << outcome.peak_bytes / 1e6 << " MB\n";
  EXPECT_LT(outcome.peak_bytes / 1e6, 100);
}

}  // namespace
}  // namespace isoprof::test
