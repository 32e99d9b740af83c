// What a real backend reports can be saved, and gives the same recording when it is replayed.
#include "tests/replay/saved_events.h"

#include <gmock/gmock.h>

#include <sstream>

#include "backends/ebpf/bpf_backend.h"
#include "tests/integration/harness.h"
#include "tests/replay/replay.h"

namespace isoprof::test {
namespace {

class SavingBackend final : public Backend {
 public:
  explicit SavingBackend(Backend& real) : real_(real) {}

  std::string_view name() const override { return real_.name(); }
  uint32_t rate_hz() const override { return real_.rate_hz(); }
  Status AddTarget(uint32_t pid, TargetStart start) override { return real_.AddTarget(pid, start); }
  Status SetRegion(uint32_t, const std::shared_ptr<isoprof_region>&) override { return {}; }
  Status SetRate(double rate_hz) override { return real_.SetRate(rate_hz); }
  Status WakeOn(intptr_t handle) override { return real_.WakeOn(handle); }
  Status Start() override { return real_.Start(); }
  void Stop() override { real_.Stop(); }
  void Wait(int64_t timeout_ns) override { real_.Wait(timeout_ns); }
  void Drain(int64_t until_ns, CaptureSink& sink) override {
    EventSaver saver(script, sink);
    real_.Drain(until_ns, saver);
  }

  std::ostringstream script;

 private:
  Backend& real_;
};

// The lines of the samples, without the tallies of the backend.
std::string SamplesOf(const std::string& description) {
  std::string samples;
  std::istringstream lines(description);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty() && std::isdigit(line[0])) samples += line + "\n";
  }
  return samples;
}

TEST(SavedEvents, ReplayToTheSameSamples) {
  REQUIRE_BPF();
  const TempDir dir;
  const Process shell({"sh", "-c", "echo ready; until [ -e go ]; do :; done; exec \"$0\" 2 0.05",
                       Program("family")},
                      {.folder = dir.path()});
  ASSERT_TRUE(WaitUntil([&] { return shell.out() == "ready\n"; }));
  auto bpf = CreateBpfBackend({});
  ASSERT_TRUE(bpf.ok()) << bpf.error().message;
  SavingBackend backend(**bpf);
  MemoryBytes recording;
  const auto writer = RecordingWriter::Create(recording);
  Pipeline pipeline(*writer, {}, backend);
  ASSERT_TRUE(backend.Start().ok());
  ASSERT_TRUE(pipeline.Attach(shell.pid(), TargetStart::kAtExec).ok());
  WriteFile(dir / "go", "");
  while (shell.Running()) {
    backend.Wait(10 * kMillisecond);
    pipeline.Round();
  }
  backend.Stop();
  pipeline.Round();
  ASSERT_TRUE(pipeline.Finish({}).ok());
  ASSERT_TRUE(writer->Finish().ok());
  const std::string live = SamplesOf(DescribeRecording(recording));
  EXPECT_THAT(live, testing::ContainsRegex("family_program/worker-1: .*InThread"));
  EXPECT_THAT(live, testing::ContainsRegex(": _start .*InChild"));

  Replay replay;
  replay.machine().has_real_files = true;
  const std::string pid = std::to_string(shell.pid());
  replay.Run("run " + pid + " sh\n attach " + pid).Run(backend.script.str());
  EXPECT_EQ(SamplesOf(replay.Result()), live);
}

}  // namespace
}  // namespace isoprof::test
