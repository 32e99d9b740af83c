// Writes made-up recordings with known answers, for page.test.mjs and the page's benchmark.
#include <cstdio>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "export/export.h"
#include "tests/support/profile_builder.h"

namespace isoprof {
namespace {

constexpr int64_t kPeriodNs = ProfileBuilder::kPeriodNs;

// One second: 600 samples of the isolate "left", 300 of "right", 90 of none, and 10 lost.
void AddKnown(ProfileBuilder& builder) {
  const ModuleId module = builder.AddModule("/opt/vm");
  const auto with_kind = [&](FrameKind kind, const char* name) {
    return builder.AddLocation({.kind = kind, .module = module, .has_symbol = true},
                               {{builder.String(name), builder.String("/src/app.js"), 12, 7}});
  };
  const StackId run = builder.AddStack({"main", "Run"});
  const StackId script = builder.AddStack(run, with_kind(FrameKind::kInterpreted, "script"));
  const StackId hot = builder.AddStack(script, with_kind(FrameKind::kJit, "hot"));
  const IsolateId left = builder.AddIsolate("left");
  const IsolateId right = builder.AddIsolate("right");
  const ThreadId worker = builder.AddThread("worker", 2);
  for (int i = 0; i < 600; ++i) {
    Sample& sample = builder.AddSample({});
    sample.stack = i % 6 ? hot : script;
    sample.isolate = left;
    if (i < 50) sample.user_tag = builder.String("checkout");
  }
  for (int i = 0; i < 300; ++i) {
    Sample& sample = i % 3 ? builder.AddSample({"main", "Mark", "Visit", "Mark", "copy"})
                           : builder.AddSample({"main", "Run", "copy"});
    sample.isolate = right;
    sample.thread = worker;
    if (i % 3) sample.vm_tag = builder.String("GC");
  }
  for (int i = 0; i < 70; ++i) builder.AddSample({"main", "read", "sys_read_[k]"});
  for (int i = 0; i < 15; ++i) builder.AddSample({"[truncated]", "copy"});
  for (int i = 0; i < 5; ++i) builder.AddSample({});
  builder.AddLoss({1000 * kPeriodNs, 10, 10 * kPeriodNs});
  builder.Add([](RecordSink& sink) { sink.OnNote("a note"); });
}

// One second of wall time. The isolate "game" draws 50 frames of 10 ms, in which `draw` is a span
// too, and sleeps between them. Frame 30 also calls `load`, and ends 8 ms late. Another process
// has async work, which ends on another thread.
void AddTimeline(ProfileBuilder& builder) {
  builder.info.mode = Mode::kWall;
  const auto stack = [&](std::initializer_list<const char*> scripts, const char* native) {
    StackId id = builder.AddStack({"main", "Interpret"});
    for (const char* name : scripts)
      id = builder.AddStack(id, builder.Script(name, "/src/game.lua"));
    return builder.AddStack(id, builder.Function(native));
  };
  const IsolateId game = builder.AddIsolate("game");
  const auto add = [&](int64_t end_ms, int64_t ms, StackId id, ThreadState state) {
    Sample& sample = builder.AddSample({}, ms * kPeriodNs);
    sample = {end_ms * kPeriodNs, sample.weight, id, sample.thread, game};
    sample.state = state;
  };
  for (int64_t frame = 0; frame < 50; ++frame) {
    const int64_t start = 20 * frame;
    const int64_t length = frame == 30 ? 18 : 10;
    builder
        .AddSpan(
            "frame", start * kPeriodNs + 1, length * kPeriodNs,
            {{builder.String("number"), frame}, {builder.String("<i id=made>"), "</script>\n"}})
        .isolate = game;
    builder.AddSpan("draw", start * kPeriodNs + 1, (2 + frame % 5) * kPeriodNs).isolate = game;
    for (int64_t ms = 1; ms <= length; ++ms)
      add(start + ms, 1, stack({"loop", ms > 10 ? "load" : "draw"}, "memcpy"),
          ThreadState::kRunning);
    add(start + 19, 19 - length, stack({"loop", "pause"}, "schedule_[k]"), ThreadState::kBlocked);
    add(start + 20, 1, stack({"loop"}, "schedule_[k]"), ThreadState::kWaitingForCpu);
    Event& counter = builder.AddEvent(EventKind::kCounter, "heap", start * kPeriodNs);
    counter.isolate = game;
    counter.value = static_cast<double>(100 + frame);
  }
  const ThreadId server = builder.AddThread("server", 7, 7, "store");
  for (int64_t request = 0; request < 10; ++request) {
    for (const bool ends : {false, true}) {
      Event& event = builder.AddEvent(ends ? EventKind::kAsyncEnd : EventKind::kAsyncBegin, "fetch",
                                      (80 * request + (ends ? 100 + request : 0)) * kPeriodNs);
      event.thread = ends ? builder.AddThread("io", 8, 7, "store") : server;
      event.async_id = static_cast<uint64_t>(request);
    }
    Sample& sample = builder.AddSample({"serve"}, 15 * kPeriodNs);
    sample.time_ns = (80 * request + 30) * kPeriodNs;
    sample.thread = server;
  }
}

// One second of wall time. Ten times, "holder" sends "waiter" a message and then blocks it.
void AddLock(ProfileBuilder& builder) {
  builder.info.mode = Mode::kWall;
  const ThreadId holder = builder.AddThread("holder", 2);
  const ThreadId waiter = builder.AddThread("waiter", 3);
  const StackId unlock = builder.AddStack({"main", "Save", "Unlock"});
  const auto add = [&](ThreadId thread, int64_t end_ms, int64_t ms, const char* name) -> Sample& {
    Sample& sample = builder.AddSample({"main", name}, ms * kPeriodNs);
    sample.time_ns = end_ms * kPeriodNs;
    sample.thread = thread;
    return sample;
  };
  for (int64_t start = 0; start < 1000; start += 100) {
    for (int64_t ms = 1; ms <= 100; ++ms) add(holder, start + ms, 1, "Save");
    for (int64_t ms = 1; ms <= 45; ++ms) add(waiter, start + ms, 1, "Handle");
    add(waiter, start + 100, 55, "Lock").state = ThreadState::kBlocked;
    builder.Add([=](RecordSink& sink) {
      sink.OnWake({.time_ns = (start + 100) * kPeriodNs,
                   .since_ns = (start + 45) * kPeriodNs,
                   .woken_tid = 3,
                   .thread = holder,
                   .stack = unlock});
    });
    for (const bool ends : {false, true}) {
      Event& event = builder.AddEvent(ends ? EventKind::kFlowEnd : EventKind::kFlowBegin, "message",
                                      (start + (ends ? 40 : 10)) * kPeriodNs);
      event.thread = ends ? waiter : holder;
      event.async_id = static_cast<uint64_t>(start + 1);
    }
  }
}

// `keep` allocates 100 MB, and `churn` frees its 300 MB at once.
void AddAllocations(ProfileBuilder& builder) {
  builder.info.measure = {std::string(kAllocationsEvent), Unit::kBytes, 1 << 20};
  for (int i = 0; i < 400; ++i) {
    const int64_t time_ns = builder.AddSample({"main", i % 4 ? "churn" : "keep"}, 1 << 20).time_ns;
    if (i % 4 != 0)
      builder.Add([=](RecordSink& sink) { sink.OnRelease({time_ns + 1, time_ns, 1}); });
  }
}

// A thousand isolates, which take turns.
void AddCrowd(ProfileBuilder& builder) {
  for (int at = 0; at < 1000; ++at) {
    const IsolateId isolate = builder.AddIsolate("worker " + std::to_string(at));
    builder.AddSpan("job", 3 * at * kPeriodNs + 1, 3 * kPeriodNs + (at == 900)).isolate = isolate;
    for (int sample = 0; sample < 3; ++sample)
      builder.AddSample({"main", "work"}).isolate = isolate;
  }
}

void AddOddNames(ProfileBuilder& builder) {
  for (const char* name : {"\"quoted\" 'twice';", "two\nlines", "</script><i id=made>",
                           "<!--<script>", "\x1b[31mred", "@DATA@", "__proto__", "bad\xff"}) {
    builder.info.command += name;
    Sample& sample = builder.AddSample({name});
    sample.isolate = builder.AddIsolate(name);
    sample.user_tag = builder.String(name);
    builder.AddSpan(name, sample.time_ns, kPeriodNs).isolate = sample.isolate;
    builder.Add([name](RecordSink& sink) { sink.OnNote(name); });
  }
}

void AddDeep(ProfileBuilder& builder) {
  std::vector<std::string> stack;
  for (int depth = 1; depth <= 4000; ++depth) stack.push_back("f" + std::to_string(depth));
  builder.AddSample(stack);
}

// A million samples of eight isolates, on 100,000 stacks of 20,000 functions. A few stacks are hot.
// There are a million spans too, two deep, each with an argument.
void AddLarge(ProfileBuilder& builder) {
  std::minstd_rand random;
  std::vector<StackId> inner = {builder.AddStack({"main"})};
  std::vector<StackId> leaves;
  while (leaves.size() < 100'000) {
    StackId stack = inner[random() % inner.size()];
    for (int more = 0; more < 5; ++more) {
      stack = builder.AddStack(stack, builder.Function("f" + std::to_string(random() % 20'000)));
      inner.push_back(stack);
    }
    leaves.push_back(stack);
  }
  std::vector<Sample> owners;
  for (uint32_t at = 0; at < 8; ++at) {
    const std::string number = std::to_string(at);
    owners.push_back({.thread = builder.AddThread("thread " + number, at + 1),
                      .isolate = builder.AddIsolate("isolate " + number)});
  }
  const StringId key = builder.String("number");
  std::vector<StringId> names = {builder.String("request")};
  while (names.size() < 20) names.push_back(builder.String("step " + std::to_string(names.size())));
  builder.Add([=](RecordSink& sink) {
    std::minstd_rand pick;
    for (size_t at = 0; at < 1'000'000; ++at) {
      Sample sample = owners[pick() % owners.size()];
      sample.time_ns = static_cast<int64_t>(at * kPeriodNs / 8 + pick() % 100'000);
      sample.weight = kPeriodNs;
      const size_t among = leaves.size() >> pick() % 12;
      sample.stack = leaves[at % 10 == 0 ? at / 10 : pick() % among];
      sink.OnSample(sample);
    }
    for (size_t at = 0; at < 1'000'000; ++at) {
      const Sample& owner = owners[at / 2 % owners.size()];
      const Argument number{key, static_cast<int64_t>(at)};
      const int64_t begin_ns =
          static_cast<int64_t>(at / 16 * 2 * kPeriodNs + at % 2 * 200'000 + pick() % 100'000);
      sink.OnEvent(
          {.time_ns = begin_ns,
           .duration_ns = static_cast<int64_t>((at % 2 ? 100'000 : 1'000'000) + pick() % 600'000),
           .thread = owner.thread,
           .isolate = owner.isolate,
           .name = names[at % 2 ? 1 + pick() % (names.size() - 1) : 0],
           .arguments = {&number, 1}});
    }
  });
}

// From before to after, one function grows, one vanishes, one appears, and one changes by noise.
void AddCompared(ProfileBuilder& builder, bool after) {
  for (int i = 0; i < 1000; ++i) {
    builder.AddSample({"main", "Parse", "grows"});
    if (after) builder.AddSample({"main", "Parse", "grows"});
    if (i % 2 == 0) builder.AddSample({"main", after ? "appears" : "vanishes"});
    builder.AddSpan("parse", 10 * i * kPeriodNs, (after ? 2 : 1) * kPeriodNs);
    if (i >= 10 || after) builder.AddSample({"main", "steady"});
  }
}

Status WriteMadeUp(const std::string& name, const std::string& path) {
  ProfileBuilder builder;
  if (name == "known") {
    AddKnown(builder);
  } else if (name == "timeline") {
    AddTimeline(builder);
  } else if (name == "lock") {
    AddLock(builder);
  } else if (name == "bytes") {
    AddAllocations(builder);
  } else if (name == "crowd") {
    AddCrowd(builder);
  } else if (name == "names") {
    AddOddNames(builder);
  } else if (name == "notes") {
    builder.AddSample({"main"});
    builder.Add([](RecordSink& sink) {
      for (int n = 1; n <= 10'000; ++n) sink.OnNote("note " + std::to_string(n));
    });
  } else if (name == "deep") {
    AddDeep(builder);
  } else if (name == "large") {
    AddLarge(builder);
  } else if (name == "before" || name == "after") {
    AddCompared(builder, name == "after");
  } else if (name != "empty") {
    return Error{"there is no recording called " + name};
  }
  ISOPROF_ASSIGN(const Profile profile, Profile::Load(builder));
  MemoryBytes out;
  ISOPROF_TRY(Export(profile, Format::kRecording, out));
  std::ofstream file(path, std::ios::binary);
  return file << out.bytes() << std::flush ? Status{} : Error{"cannot write " + path};
}

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const isoprof::Status status = argc == 3 ? isoprof::WriteMadeUp(argv[1], argv[2])
                                           : isoprof::Error{"usage: page_recordings NAME FILE"};
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status.ok() ? 0 : 1;
}
