// Takes captures of the processes of its pid namespace, which someone keeps busy until it prints
// "captured". Then it feeds those to the recorder as a machine with so many busy cores would at
// 99 Hz, while the processes wait and can be read. Prints the cores that one core of the recorder
// serves, with all its threads, and then the processes and the share of samples with script frames.
#include <cstdio>
#include <ctime>
#include <set>
#include <vector>

#include "backends/ebpf/bpf_backend.h"
#include "base/units.h"
#include "profile/profile.h"
#include "recorder/pipeline.h"
#include "store/file/reader.h"
#include "store/file/writer.h"

namespace isoprof {
namespace {

constexpr size_t kCaptures = 10'000;
constexpr double kRateHz = 99;
constexpr int64_t kRound = 10 * kMillisecond;

// Passes the real backend on, and from Replay() on adds the captures.
class Replaying final : public Backend {
 public:
  explicit Replaying(std::unique_ptr<Backend> real) : real_(std::move(real)) {}

  void Replay(const std::vector<HeldCapture>& records, double cores) {
    records_ = &records;
    step_ns_ = static_cast<int64_t>(kSecond / kRateHz / cores);
    next_ns_ = MonotonicNow();
  }

  std::string_view name() const override { return real_->name(); }
  uint32_t rate_hz() const override { return real_->rate_hz(); }
  const ScopeWatch* scope() const override { return real_->scope(); }
  Status AddTarget(uint32_t pid, TargetStart start) override {
    return real_->AddTarget(pid, start);
  }
  Status SetRegion(uint32_t, const std::shared_ptr<isoprof_region>&) override { return {}; }
  Status SetRecipe(uint32_t pid, const isoprof_recipe& recipe) override {
    return real_->SetRecipe(pid, recipe);
  }
  Status SetRate(double) override { return {}; }
  Status WakeOn(intptr_t) override { return {}; }
  Status Start() override { return real_->Start(); }
  void Stop() override { real_->Stop(); }
  std::string KernelFunctionAt(uint64_t address) override {
    return real_->KernelFunctionAt(address);
  }
  std::string CgroupPathOf(uint64_t id) override { return real_->CgroupPathOf(id); }
  void Wait(int64_t timeout_ns) override { real_->Wait(timeout_ns); }

  void Drain(int64_t until_ns, CaptureSink& sink) override {
    real_->Drain(until_ns, sink);
    for (; records_ && next_ns_ < until_ns; next_ns_ += step_ns_) {
      // A prime stride mixes the processes, as many cores would.
      Capture capture = (*records_)[sent_++ * 7919 % records_->size()].capture;
      capture.header.time_ns = next_ns_;
      sink.OnCapture(capture);
    }
  }

 private:
  const std::unique_ptr<Backend> real_;
  const std::vector<HeldCapture>* records_ = nullptr;
  int64_t step_ns_ = 0;
  int64_t next_ns_ = 0;
  size_t sent_ = 0;
};

Status Run(double cores) {
  ISOPROF_ASSIGN(File file, File::CreateTemporary());
  const auto writer = RecordingWriter::Create(file);
  std::vector<HeldCapture> records;
  std::set<uint32_t> pids;
  bool keeps = false;
  const auto keep = [&](const Capture& capture, const Sample&) {
    if (!keeps || records.size() == kCaptures || capture.findings.empty()) return;
    records.emplace_back(capture);
    pids.insert(capture.header.pid);
  };
  const RecorderOptions options{.sampling = {.scope = {.all = true}}, .on_sample = keep};
  ISOPROF_ASSIGN(auto real, CreateBpfBackend(options.sampling));
  Replaying backend(std::move(real));
  Pipeline pipeline(*writer, options, backend);
  const auto run_for = [&](int64_t length_ns) -> Status {
    for (const int64_t end_ns = MonotonicNow() + length_ns; MonotonicNow() < end_ns;) {
      backend.Wait(pipeline.has_work() ? kMillisecond : kRound);
      pipeline.Round();
    }
    return writer->Flush();
  };
  ISOPROF_TRY(backend.Start());
  pipeline.Meet(backend.scope()->List());
  ISOPROF_TRY(run_for(5 * kSecond));
  keeps = true;
  for (int seconds = 0; records.size() < kCaptures; ++seconds) {
    if (seconds == 120) return Error{"the processes are not busy"};
    ISOPROF_TRY(run_for(kSecond));
  }
  backend.Stop();
  std::puts("captured");
  std::fflush(stdout);
  ISOPROF_TRY(run_for(3 * kSecond));

  backend.Replay(records, cores);
  ISOPROF_TRY(run_for(2 * kSecond));
  const int64_t start_ns = MonotonicNow();
  const uint64_t before = pipeline.progress().samples;
  const std::clock_t start = std::clock();
  for (int half = 0; half < 10; ++half) ISOPROF_TRY(run_for(kSecond / 2));
  const double cpu_s = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  const auto samples = static_cast<double>(pipeline.progress().samples - before);
  pipeline.context().symbolizer.DeliverAll();
  ISOPROF_TRY(writer->Finish());

  ISOPROF_ASSIGN(const auto source, OpenRecording(file, "the replay"));
  ISOPROF_ASSIGN(const Profile profile,
                 Profile::Load(*source, {{.window_ns = std::pair(start_ns, MonotonicNow())}}));
  const ProfileTotals& totals = profile.totals();
  std::printf("%f %zu %f\n", samples / kRateHz / cpu_s, pids.size(),
              static_cast<double>(totals.script_ns) / static_cast<double>(totals.weight));
  return {};
}

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const isoprof::Status status = argc == 2 ? isoprof::Run(std::atof(argv[1]))
                                           : isoprof::Error{"usage: many_cores_benchmark CORES"};
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status.ok() ? 0 : 1;
}
