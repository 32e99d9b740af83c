// usage: large_recording COUNT FILE
// Writes a recording of COUNT events and as many samples, for driver/exports.py.
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "base/units.h"
#include "compat/output_file.h"
#include "store/file/writer.h"

namespace isoprof {
namespace {

constexpr uint32_t kFunctions = 2'000;
constexpr uint32_t kStacks = 20'000;
constexpr uint32_t kIsolates = 8;
constexpr uint32_t kNames = 50;

void Define(RecordSink& sink, std::mt19937& random) {
  for (uint32_t id = 1; id <= kFunctions; ++id) {
    sink.OnString(id, "Function" + std::to_string(id));
    const Frame frame{.function = id, .line = id};
    sink.OnLocation({.id = id, .address = id, .frames = {&frame, 1}, .has_symbol = true});
  }
  // A ternary tree, about ten frames deep.
  for (uint32_t id = 1; id <= kStacks; ++id) {
    sink.OnStack({id, id / 3, static_cast<LocationId>(1 + random() % kFunctions)});
  }
  for (uint32_t id = 1; id <= kIsolates; ++id) {
    sink.OnThread({id, 100, 100 + id, id, 1});
    sink.OnIsolate({id, 100, id, id});
  }
}

// Each isolate has a sample and an event every millisecond. Half of the events are spans, and the
// outer one of each two comes late, as it does from a VM.
void AddStep(RecordSink& sink, int64_t step, uint32_t isolate, std::mt19937& random) {
  const int64_t time_ns = (step + 1) * kMillisecond;
  sink.OnSample({.time_ns = time_ns,
                 .weight = kMillisecond,
                 .stack = static_cast<StackId>(1 + random() % kStacks),
                 .thread = isolate,
                 .isolate = isolate,
                 .vm_tag = static_cast<StringId>(random() % 3),
                 .role = Role::kMutator});

  constexpr EventKind kKinds[] = {EventKind::kSpan,    EventKind::kSpan,       EventKind::kSpan,
                                  EventKind::kSpan,    EventKind::kAsyncBegin, EventKind::kInstant,
                                  EventKind::kCounter, EventKind::kAsyncEnd};
  const Argument arguments[] = {{1, step}, {2, "some text"}};
  Event event{.kind = kKinds[step % 8],
              .role = Role::kMutator,
              .time_ns = time_ns,
              .thread = isolate,
              .isolate = isolate,
              .stream = 1,
              .name = static_cast<StringId>(1 + random() % kNames),
              .async_id = static_cast<uint64_t>(step / 8),
              .value = static_cast<double>(step)};
  if (event.kind == EventKind::kSpan) {
    event.time_ns -= step % 2 * (kMillisecond + 1000);
    event.duration_ns = (1 + step % 2) * kMillisecond - 2000;
    event.arguments = arguments;
  }
  sink.OnEvent(event);
}

Status WriteLargeRecording(int64_t count, const std::string& path) {
  ISOPROF_ASSIGN(const auto out, OutputFile::Create(path));
  const auto writer = RecordingWriter::Create(out->file());
  std::mt19937 random;  // NOLINT(cert-msc*): every run is to measure the same recording
  writer->OnInfo({.backend = "bpf", .command = "large_recording", .rate_hz = 1000});
  Define(*writer, random);
  for (int64_t i = 0; i < count; ++i) AddStep(*writer, i / kIsolates, 1 + i % kIsolates, random);
  ISOPROF_TRY(writer->Finish());
  return out->Commit();
}

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const int64_t count = argc == 3 ? std::strtoll(argv[1], nullptr, 10) : 0;
  const isoprof::Status status = count > 0 ? isoprof::WriteLargeRecording(count, argv[2])
                                           : isoprof::Error{"usage: large_recording COUNT FILE"};
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status.ok() ? 0 : 1;
}
