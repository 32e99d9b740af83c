// Events, the three recorders, and what is written.
#include <atomic>
#include <cstdlib>
#include <thread>

#include "tests/contract/support.h"

namespace contract {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Timeline : public Contract {};
class Recorders : public Contract {};

Names Numbers(int from, int to) {
  Names numbers;
  for (int i = from; i < to; ++i) numbers.push_back(std::to_string(i));
  return numbers;
}

void EmitNumbers(int from, int to) {
  for (const std::string& number : Numbers(from, to)) Instant("vm", number);
}

TEST_F(Timeline, EveryKindOfEventAndArgumentArrives) {
  const isoprof_stream stream = isoprof_stream_get("vm");
  const auto name = isoprof_intern;
  START(.backend = ISOPROF_BACKEND_NONE, .recorder = ISOPROF_RECORDER_STREAM,
        .output_path = "all.json", .on_event = KeepEvent, .on_event_data = this);
  EXPECT_OK(isoprof_thread_register("main"));
  const isoprof_isolate isolate = isoprof_isolate_create("worker");
  isoprof_isolate_enter(isolate);
  const int64_t begin_ns = isoprof_now();
  WorkA(1);

  const isoprof_span span = isoprof_span_begin(stream, name("span"));
  std::string text = "copied";
  isoprof_span_add_arg(span, isoprof_arg_string(name("text"), text.c_str()));
  text[0] = 'X';
  const isoprof_arg args[] = {
      isoprof_arg_int(name("int"), INT64_MIN), isoprof_arg_float(name("float"), 0.25),
      isoprof_arg_format(name("a"), "%s-%d", "job", 7), isoprof_arg_format(name("b"), "%03d", 8)};
  isoprof_instant(stream, name("instant"), args, std::size(args));
  isoprof_counter(stream, name("counter"), 1.5);
  isoprof_span_end(isoprof_span_begin_text(stream, "GET /one-off"));
  const uint64_t id = isoprof_async_id();
  isoprof_async_begin(stream, name("async"), id, args + 1, 1);
  isoprof_span_end(span);
  isoprof_span_complete(stream, name("given"), begin_ns, begin_ns + 5000, args + 2, 1);
  std::thread([&] {
    EXPECT_OK(isoprof_thread_register("other"));
    isoprof_isolate_enter(isolate);
    isoprof_async_instant(stream, name("step"), id, nullptr, 0);
    isoprof_async_end(stream, name("async"), id, nullptr, 0);
  }).join();
  WorkA(1);
  const int64_t end_ns = isoprof_now();
  EXPECT_OK(isoprof_stop());

  const auto is = [](uint32_t kind, const char* event_name, const Names& arguments = {},
                     const char* thread = "main") {
    using testing::Field;
    return AllOf(Field(&Event::kind, kind), Field(&Event::name, event_name),
                 Field(&Event::args, arguments), Field(&Event::thread_name, thread));
  };
  ASSERT_THAT(
      events_,
      ElementsAre(is(ISOPROF_EVENT_INSTANT, "instant",
                     {"int=-9223372036854775808", "float=0.250000", "a=job-7", "b=008"}),
                  is(ISOPROF_EVENT_COUNTER, "counter"), is(ISOPROF_EVENT_SPAN, "GET /one-off"),
                  is(ISOPROF_EVENT_ASYNC_BEGIN, "async", {"float=0.250000"}),
                  is(ISOPROF_EVENT_SPAN, "span", {"text=copied"}),
                  is(ISOPROF_EVENT_SPAN, "given", {"a=job-7"}),
                  is(ISOPROF_EVENT_ASYNC_INSTANT, "step", {}, "other"),
                  is(ISOPROF_EVENT_ASYNC_END, "async", {}, "other")));
  for (const Event& event : events_) {
    EXPECT_EQ(event.stream + " " + event.isolate_name, "vm worker");
    EXPECT_GE(event.time_ns, begin_ns);
    EXPECT_LE(event.time_ns + event.duration_ns, end_ns);
    EXPECT_EQ(event.async_id, event.kind >= ISOPROF_EVENT_ASYNC_BEGIN ? id : 0);
  }
  EXPECT_EQ(events_[1].value, 1.5);
  EXPECT_EQ(events_[5].time_ns, begin_ns);
  EXPECT_EQ(events_[5].duration_ns, 5000);

  const Trace trace("all.json");
  std::string phases;
  for (const TraceEvent& event : trace.events) phases += event.phase;
  EXPECT_EQ(phases, "XXICXbne");
  EXPECT_EQ(trace.Only("counter").args, R"({"value":1.5})");
  EXPECT_EQ(trace.Only("span").args, R"({"text":"copied"})");
}

TEST_F(Timeline, AsyncIdsAreUniqueAcrossThreads) {
  std::set<uint64_t> ids[2];
  const auto take = [&](int thread) {
    for (int i = 0; i < 10'000; ++i) ids[thread].insert(isoprof_async_id());
  };
  std::thread other(take, 1);
  take(0);
  other.join();
  ids[0].merge(ids[1]);
  ids[0].erase(0);
  EXPECT_EQ(ids[0].size(), 20'000U);
}

TEST_F(Timeline, StreamsFollowTheListUnlessTheApiSaysOtherwise) {
  const isoprof_stream gc = isoprof_stream_get("gc");
  const isoprof_stream io = isoprof_stream_get("io");
  EXPECT_EQ(isoprof_stream_get("GC"), gc);
  EXPECT_EQ(isoprof_span_begin(gc, isoprof_intern("before the start")), 0U);
  START(.backend = ISOPROF_BACKEND_NONE, .streams = " Gc, late\r\n");
  EXPECT_TRUE(isoprof_stream_enabled(gc));
  EXPECT_FALSE(isoprof_stream_enabled(io));
  Instant("gc", "listed");
  Instant("io", "not listed");
  Instant("late", "listed before it was made");
  isoprof_stream_set_enabled(gc, false);
  isoprof_stream_set_enabled(io, true);
  Instant("gc", "switched off");
  Instant("io", "switched on");
  isoprof_stream_set_enabled(io, false);
  Instant("io", "switched off again");
  EXPECT_OK(isoprof_stop());
  EXPECT_FALSE(isoprof_stream_enabled(isoprof_stream_get("late")));
  const Trace trace = Write();
  EXPECT_EQ(trace.EventNames(), (Names{"listed", "listed before it was made", "switched on"}));
  EXPECT_EQ(trace.Only("switched on").stream, "io");
}

TEST_F(Timeline, AnOpenSpanIsShownEndingNow) {
  START(.backend = ISOPROF_BACKEND_NONE);
  const isoprof_span span = isoprof_span_begin(isoprof_stream_get("vm"), isoprof_intern("open"));
  for (int write = 0; write < 2; ++write) {
    Instant("vm", std::to_string(write));
    WorkA(1);
    const Trace trace = Write();
    const TraceEvent open = trace.Only("open");
    EXPECT_EQ(open.args, R"({"unfinished":true})");
    EXPECT_GT(open.time_us + open.duration_us, trace.Only(std::to_string(write)).time_us);
  }
  isoprof_span_end(span);
  isoprof_span_begin_text(isoprof_stream_get("vm"), "open at the stop");
  EXPECT_OK(isoprof_stop());
  EXPECT_EQ(Write().Only("open").args, "{}");
  EXPECT_EQ(Write().Only("open at the stop").args, R"({"unfinished":true})");
}

TEST_F(Timeline, ASpanFromBeforeTheStartBeginsAtTheStart) {
  START(.backend = ISOPROF_BACKEND_NONE);
  const isoprof_span span = isoprof_span_begin(isoprof_stream_get("vm"), isoprof_intern("old"));
  EXPECT_OK(isoprof_stop());
  WorkA(5);
  const int64_t before_ns = isoprof_now();
  START(.backend = ISOPROF_BACKEND_NONE, .recorder = ISOPROF_RECORDER_STREAM, .on_event = KeepEvent,
        .on_event_data = this);
  isoprof_span_end(span);
  EXPECT_OK(isoprof_stop());
  ASSERT_EQ(events_.size(), 1U);
  EXPECT_GE(events_[0].time_ns, before_ns);
}

TEST_F(Timeline, IsWrittenByIsolateOrByThreadOrForOneIsolate) {
  const isoprof_isolate a = isoprof_isolate_create("a");
  const isoprof_isolate b = isoprof_isolate_create("b");
  START();
  for (const std::string thread : {"one", "two"}) {
    std::thread([&] {
      EXPECT_OK(isoprof_thread_register(thread.c_str()));
      Instant("vm", "none on " + thread);
      isoprof_isolate_enter(a);
      Instant("vm", "a on " + thread);
      UntilSampled(15 * kMs);
      isoprof_isolate_enter(b);
      Instant("vm", "b on " + thread);
      UntilSampled(15 * kMs, [] { WorkB(1); });
    }).join();
  }
  const auto tracks = [](const Trace& trace) {
    Names names;
    for (const TraceEvent& event : trace.events) names.push_back(event.track);
    return names;
  };
  EXPECT_EQ(tracks(Write()), (Names{"one", "a", "b", "two", "a", "b"}));
  EXPECT_EQ(tracks(Write(0, true)), (Names{"one", "one", "one", "two", "two", "two"}));
  EXPECT_THAT(Write().functions, testing::IsSupersetOf({"WorkA", "WorkB"}));
  const Trace only_b = Write(b);
  EXPECT_EQ(only_b.EventNames(), (Names{"b on one", "b on two"}));
  EXPECT_TRUE(only_b.functions.contains("WorkB"));
  EXPECT_FALSE(only_b.functions.contains("WorkA"));
  EXPECT_EQ(only_b.samples, static_cast<int64_t>(Buffered(b).size()));
}

TEST_F(Recorders, TheRingKeepsTheNewest) {
  START(.backend = ISOPROF_BACKEND_NONE, .recorder = ISOPROF_RECORDER_RING,
        .timeline_bytes = 64 << 10);
  EmitNumbers(0, 10'000);
  const Names kept = Write().EventNames();
  EXPECT_GT(kept.size(), 100U);
  EXPECT_LT(kept.size(), 3000U);
  EXPECT_EQ(kept, Numbers(10'000 - static_cast<int>(kept.size()), 10'000));
}

TEST_F(Recorders, TheEndlessOneKeepsEverything) {
  EXPECT_OK(isoprof_thread_register("main"));
  START(.recorder = ISOPROF_RECORDER_ENDLESS, .buffer_samples = 3, .timeline_bytes = 1024);
  EmitNumbers(0, 1000);
  EXPECT_EQ(Write().EventNames(), Numbers(0, 1000));
  UntilSampled(30 * kMs, [] { WorkB(1); });
  UntilSampled(30 * kMs);
  EmitNumbers(1000, 2000);
  EXPECT_OK(isoprof_stop());
  const Trace trace = Write();
  EXPECT_EQ(trace.EventNames(), Numbers(0, 2000));
  EXPECT_THAT(trace.functions, testing::IsSupersetOf({"WorkA", "WorkB"}));
}

TEST_F(Recorders, TheStreamOneWritesAndCallsBackAsItGoes) {
  std::atomic<int> calls = 0;
  START(
          .backend = ISOPROF_BACKEND_NONE, .recorder = ISOPROF_RECORDER_STREAM,
          .output_path = "live.isoprof",
          .on_event = [](const isoprof_event*,
                         void* count) { ++*static_cast<std::atomic<int>*>(count); },
          .on_event_data = &calls);
  EmitNumbers(0, 2000);
  Until([&] { return calls == 2000 && std::filesystem::file_size("live.isoprof.partial") > 2000; },
        std::this_thread::yield);
  EXPECT_OK(isoprof_stop());
  EXPECT_EQ(calls, 2000);
  EXPECT_GT(std::filesystem::file_size("live.isoprof"), 2000U);
  EXPECT_FALSE(std::filesystem::exists("live.isoprof.partial"));
  EXPECT_EQ(Write().EventNames(), Numbers(0, 2000));
}

TEST_F(Recorders, WritingWhileThreadsEmitLosesAndTearsNothing) {
  START(.backend = ISOPROF_BACKEND_NONE, .recorder = ISOPROF_RECORDER_STREAM, .on_event = KeepEvent,
        .on_event_data = this);
  std::atomic<int> finished = 0;
  std::map<std::string, int> emitted{{"one", 0}, {"two", 0}};
  const auto emit = [&](const char* thread, int* count) {
    EXPECT_OK(isoprof_thread_register(thread));
    const isoprof_stream stream = isoprof_stream_get("vm");
    const isoprof_name key = isoprof_intern("n");
    for (; *count < 20'000; ++*count) {
      const isoprof_span span = isoprof_span_begin_text(stream, std::to_string(*count).c_str());
      isoprof_span_add_arg(span, isoprof_arg_int(key, *count));
      if (*count % 100 == 0) WorkA(1);
      isoprof_span_end(span);
    }
    ++finished;
  };
  std::thread one(emit, "one", &emitted["one"]);
  std::thread two(emit, "two", &emitted["two"]);
  Until([&] { return finished == 2; },
        [] { EXPECT_LE(Write().events.size(), 2U) << "only open spans are kept"; });
  one.join();
  two.join();
  EXPECT_OK(isoprof_stop());
  std::map<std::string, int> seen;
  for (const Event& event : events_) {
    ASSERT_EQ(event.name, std::to_string(seen[event.thread_name]++));
    ASSERT_EQ(event.args, Names{"n=" + event.name});
  }
  EXPECT_EQ(seen, emitted);
}

// CMakeLists.txt gives these two suites their variables.
class Environment : public Contract {};
class Output : public InFolder {};

TEST_F(Environment, SetsWhatTheOptionsLeaveAtZero) {
  if (!std::getenv("ISOPROF_STREAMS")) return Skip("ctest sets the variables for this test");
  EXPECT_OK(isoprof_thread_register("main"));
  const auto emit = [] {
    for (const char* stream : {"gc", "io", "jit"}) Instant(stream, stream);
  };
  // A ring of one byte would keep no event.
  START(.timeline_bytes = 1);
  emit();
  UntilSampled(150 * kMs);
  EXPECT_OK(isoprof_stop());
  EXPECT_EQ(Write().EventNames(), (Names{"gc", "jit"}));
  EXPECT_GT(MedianGap(Buffered()), 7 * kMs) << kStatistical;

  START(.period_us = 1000, .streams = "io");
  emit();
  UntilSampled(50 * kMs);
  EXPECT_EQ(Write().EventNames(), Names{"io"});
  EXPECT_LT(MedianGap(Buffered()), 5 * kMs) << kStatistical;
}

TEST_F(Environment, SendsTheLogToStderr) {
  if (!std::getenv("ISOPROF_LOG")) return Skip("ctest sets the variables for this test");
  isoprof_shutdown();
  EXPECT_EXIT(std::exit(isoprof_init(nullptr)), testing::ExitedWithCode(0),
              HasSubstr("initialized"));
}

void RecordAndExit() {
  isoprof_init(nullptr);
  Instant("vm", "last words");
  std::filesystem::current_path("..");
  std::exit(0);
}

TEST_F(Output, IsWrittenAtShutdownAndAtExit) {
  if (!std::getenv("ISOPROF_OUTPUT")) return Skip("ctest sets the variables for this test");
  EXPECT_EXIT(RecordAndExit(), testing::ExitedWithCode(0), "");
  EXPECT_OK(isoprof_init(nullptr));
  const bool started = isoprof_active_backend() != ISOPROF_BACKEND_NONE;
  Instant("vm", "before the shutdown");
  isoprof_shutdown();
  if (!started) return Skip(isoprof_last_error());
  std::multiset<Names> files;
  for (const auto& file : std::filesystem::directory_iterator("."))
    files.insert(Trace(file.path().string()).EventNames());
  EXPECT_THAT(files, ElementsAre(Names{"before the shutdown"}, Names{"last words"}));
}

}  // namespace
}  // namespace contract
