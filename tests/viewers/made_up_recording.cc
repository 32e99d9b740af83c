// usage: made_up_recording timeline|hostile|wall
// Prints a recording with known contents, and with all that exporters must mend.
#include <cmath>
#include <cstdio>
#include <string>

#include "store/file/writer.h"
#include "tests/support/profile_builder.h"

namespace isoprof {
namespace {

constexpr int64_t kTurnNs = 10 * ProfileBuilder::kPeriodNs;

// Ten samples and a few events of an isolate on a thread.
void AddTurn(ProfileBuilder& builder, int64_t begin_ns, IsolateId isolate, ThreadId thread) {
  const auto own = [&](auto& record) -> auto& {
    record.isolate = isolate;
    record.thread = thread;
    record.role = Role::kMutator;
    return record;
  };
  for (int i = 0; i < 9; ++i) own(builder.AddSample({"main", "Run"}));
  own(builder.AddSample({"main", "Mark"})).role = Role::kHelper;
  own(builder.AddSpan("task", begin_ns, kTurnNs, {{builder.String("ratio"), std::nan("")}}));
  own(builder.AddSpan("tiny", begin_ns + 333, 40));
  own(builder.AddSpan("crossing", begin_ns + kTurnNs - 777, 5000));
  own(builder.AddEvent(EventKind::kInstant, "\"</script>\n\xff", begin_ns));
  own(builder.AddEvent(EventKind::kCounter, "heap", begin_ns)).value = 1.5;
  own(builder.AddEvent(EventKind::kCounter, "heap", begin_ns + 1000)).value = HUGE_VAL;
  own(builder.AddEvent(EventKind::kCounter, "heap", begin_ns + 2000)).value = std::nan("");
  own(builder.AddEvent(EventKind::kAsyncEnd, "fetch", begin_ns)).async_id = 7;
  own(builder.AddEvent(EventKind::kAsyncBegin, "fetch", begin_ns + 1000)).async_id = 7;
  own(builder.AddEvent(EventKind::kAsyncInstant, "headers", begin_ns + 2000)).async_id = 7;
}

void AddTimeline(ProfileBuilder& builder) {
  const IsolateId isolates[] = {builder.AddIsolate("left"), builder.AddIsolate("right")};
  const ThreadId threads[] = {builder.AddThread("one", 2), builder.AddThread("two", 3)};
  for (int turn = 0; turn < 8; ++turn) {
    AddTurn(builder, builder.info.start_ns + turn * kTurnNs, isolates[turn % 2],
            threads[turn / 2 % 2]);
  }
  builder.AddLoss({5 * kTurnNs, 10, kTurnNs});
}

// Each name is a function, an isolate, a thread, both tags, a span and its argument.
void AddHostileNames(ProfileBuilder& builder) {
  uint32_t count = 0;
  for (const std::string name : {"\"double\" 'single' \\", "semi;colon", "new\nline", "</script>",
                                 "\x1b[31mred", "bad\xff", "Map<int>::At(int) const"}) {
    const IsolateId isolate = builder.AddIsolate(name);
    const ThreadId thread = builder.AddThread(name, 10 + ++count);
    for (uint32_t i = 0; i < count; ++i) {
      Sample& sample =
          builder.AddSample({"main", name}, ProfileBuilder::kPeriodNs - int64_t{1000} * count);
      sample.isolate = isolate;
      sample.thread = thread;
      sample.vm_tag = sample.user_tag = builder.String(name);
    }
    Event& span = builder.AddSpan(name, count * kTurnNs, 1000, {{builder.String("text"), name}});
    span.isolate = isolate;
    span.unfinished = count == 1;
  }
  const LocationId inlined = builder.AddLocation(
      {.module = builder.AddModule("/bin/test", "00ff12"), .address = 0x1234, .has_symbol = true},
      {{builder.String("Inner"), builder.String("a.h"), 7, 5},
       {builder.String("Outer"), builder.String("a.c"), 42, 40}});
  builder.AddSample({}).stack = builder.AddStack(builder.AddStack({"main"}), inlined);
  builder.AddSample({"[truncated]", "Deep"});
  builder.AddSample({});
  builder.AddLoss({5 * kTurnNs, 10, kTurnNs});
}

void AddWaits(ProfileBuilder& builder) {
  builder.info.mode = Mode::kWall;
  for (int i = 0; i < 20; ++i) builder.AddSample({"main", "Run"});
  Sample& sleep = builder.AddSample({"main", "Sleep"}, 30 * kTurnNs);
  sleep.state = ThreadState::kBlocked;
  sleep.time_ns += sleep.weight;
  Sample& queue = builder.AddSample({"main", "Run"}, kTurnNs);
  queue.state = ThreadState::kWaitingForCpu;
  queue.time_ns = sleep.time_ns + queue.weight;
}

void AddFleet(ProfileBuilder& builder) {
  const std::string container = "/kubepods.slice/cri-containerd-" + std::string(64, 'c') + ".scope";
  for (uint32_t pid = 1; pid <= 300; ++pid) {
    const std::string number = std::to_string(pid);
    Sample& sample = builder.AddSample({"main", "Serve"});
    sample.thread = builder.AddThread("request " + number, pid, pid, "process " + number);
    sample.isolate = builder.AddIsolate(pid % 3 ? "worker " + number : "job 7f3a" + number, pid);
    sample.user_tag = sample.title = builder.String("customer " + number);
    sample.cgroup =
        builder.String(pid % 2 ? "/system.slice/shop@" + number + ".service" : container);
  }
}

Status PrintRecording(std::string_view kind) {
  ProfileBuilder builder;
  builder.info.start_ns = ProfileBuilder::kPeriodNs;
  builder.info.start_unix_ns = 1'700'000'000'000'000'000;
  if (kind == "timeline") {
    AddTimeline(builder);
  } else if (kind == "hostile") {
    AddHostileNames(builder);
  } else if (kind == "wall") {
    AddWaits(builder);
  } else if (kind == "fleet") {
    AddFleet(builder);
  } else {
    return Error{"usage: made_up_recording timeline|hostile|wall|fleet"};
  }
  MemoryBytes out;
  const auto writer = RecordingWriter::Create(out);
  ISOPROF_TRY(builder.Replay(*writer));
  ISOPROF_TRY(writer->Finish());
  std::fwrite(out.bytes().data(), 1, out.bytes().size(), stdout);
  return {};
}

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const isoprof::Status status = isoprof::PrintRecording(argc == 2 ? argv[1] : "");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status.ok() ? 0 : 1;
}
