// Takes 10,000 captures of a running process, and then feeds them again and again through the
// recorder into a recording. Prints the samples a second of that one thread's CPU time.
#include <cstdio>
#include <vector>

#include "backends/ebpf/bpf_backend.h"
#include "base/units.h"
#include "compat/own_threads.h"
#include "compat/this_process.h"
#include "recorder/pipeline.h"
#include "store/file/writer.h"

namespace isoprof {
namespace {

constexpr size_t kCaptures = 10'000;
constexpr int kPasses = 40;

Status Run(uint32_t pid) {
  ISOPROF_ASSIGN(File file, File::CreateTemporary());
  const auto writer = RecordingWriter::Create(file);
  // Together they are far larger than the CPU's caches, as a ring is.
  std::vector<HeldCapture> records;
  // Keeping them is slow enough to fill the ring at times.
  const auto keep = [&](const Capture& capture, const Sample&) {
    if (records.size() < kCaptures && !capture.Has(ISOPROF_CAPTURE_SHORTENED))
      records.emplace_back(capture);
  };
  const RecorderOptions options{.sampling = {.rate_hz = 10'000}, .on_sample = keep};
  ISOPROF_ASSIGN(auto backend, CreateBpfBackend(options.sampling));
  Pipeline pipeline(*writer, options, *backend);
  ISOPROF_TRY(backend->Start());
  ISOPROF_TRY(pipeline.Attach(pid, TargetStart::kNow));
  for (const int64_t end_ns = MonotonicNow() + 30 * kSecond; records.size() < kCaptures;) {
    if (MonotonicNow() > end_ns) return Error{"the process is not busy"};
    backend->Wait(10 * kMillisecond);
    pipeline.Round();
  }
  backend->Stop();
  pipeline.Round();
  pipeline.Settle(kSecond);
  pipeline.context().symbolizer.DeliverAll();

  const int64_t start_ns = OwnThreadCpuTime(CurrentTid()).value_or(0);
  for (int pass = 1; pass <= kPasses; ++pass) {
    for (const HeldCapture& record : records) {
      Capture capture = record.capture;
      capture.header.time_ns += pass * kSecond;
      pipeline.OnCapture(capture);
    }
    ISOPROF_TRY(writer->Flush());
  }
  const int64_t spent_ns = OwnThreadCpuTime(CurrentTid()).value_or(0) - start_ns;
  if (pipeline.progress().truncated > pipeline.progress().samples / 20)
    return Error{"too many stacks were cut short"};
  std::printf("%f\n", 1e9 * kCaptures * kPasses / static_cast<double>(spent_ns));
  return {};
}

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const isoprof::Status status =
      argc == 2 ? isoprof::Run(std::atoi(argv[1])) : isoprof::Error{"usage: replay_benchmark PID"};
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status.ok() ? 0 : 1;
}
