// Start-up and shutdown, bad calls, and full tables: none may crash or block the program.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "tests/contract/support.h"

namespace contract {
namespace {

using testing::HasSubstr;
using Counts = std::map<std::string, int64_t>;

class Lifecycle : public Contract {};
class Misuse : public Contract {};
class Quotas : public Contract {};

void CallEverything(isoprof_isolate isolate, isoprof_stream stream, isoprof_name name) {
  isoprof_thread_register("busy");
  isoprof_thread_set_callback([](const isoprof_sample*, void*) {}, nullptr);
  const isoprof_scope scope = isoprof_isolate_enter(isolate);
  const isoprof_span span = isoprof_span_begin(stream, name);
  isoprof_span_add_arg(span, isoprof_arg_format(name, "%d", 1));
  isoprof_sampling_disable();
  isoprof_sampling_enable();
  isoprof_set_vm_tag(name);
  isoprof_isolate_set_user_tag(isolate, name);
  isoprof_isolate_set_paused(isolate, false);
  isoprof_isolate_set_profiling(isolate, true);
  isoprof_isolate_set_buffer(isolate, 10);
  isoprof_idle_time(isolate);
  SampledTime(isolate);
  const uint32_t depth = isoprof_frame_push(name, nullptr);
  isoprof_frame_set_line(1);
  isoprof_frame_restore(depth);
  isoprof_code_add(&depth, 1, "code");
  isoprof_code_move(&depth, &span);
  isoprof_code_remove(&span);
  isoprof_counter(stream, name, 1);
  isoprof_span_end(span);
  isoprof_isolate_exit(scope);
  isoprof_isolate_destroy(isolate);
  isoprof_thread_unregister();
}

TEST_F(Lifecycle, CallsPairUpAndLaterOnesDoNothing) {
  const isoprof_name name = isoprof_intern("kept");
  const isoprof_stream stream = isoprof_stream_get("vm");
  const isoprof_isolate isolate = isoprof_isolate_create("vm");
  EXPECT_OK(isoprof_init(nullptr));
  isoprof_shutdown();
  EXPECT_NE(isoprof_isolate_enter(isolate), 0U);
  isoprof_shutdown();
  isoprof_shutdown();

  CallEverything(isolate, stream, name);
  EXPECT_EQ(isoprof_intern("kept"), 0U);
  EXPECT_EQ(isoprof_isolate_create("late"), 0U);
  EXPECT_EQ(isoprof_thread_register("late"), ISOPROF_ERROR_STATE);
  EXPECT_EQ(isoprof_start(nullptr), ISOPROF_ERROR_STATE);
  EXPECT_EQ(isoprof_write("late.json"), ISOPROF_ERROR_STATE);
  EXPECT_THAT(isoprof_last_error(), HasSubstr("isoprof_init"));

  EXPECT_OK(isoprof_init(nullptr));
  EXPECT_EQ(isoprof_intern("kept"), name);
  EXPECT_EQ(isoprof_stream_get("vm"), stream);
  EXPECT_EQ(isoprof_isolate_enter(isolate), 0U);
}

TEST_F(Lifecycle, EachRoundRecordsOnlyItsOwn) {
  for (const std::string round : {"first", "second"}) {
    START();
    WorkB(10);
    isoprof_isolate_enter(isoprof_isolate_create(round.c_str()));
    isoprof_span_begin_text(isoprof_stream_get("vm"), round.c_str());
    UntilSampled(20 * kMs);
    EXPECT_EQ(Distinct(Buffered(), &Sample::isolate_name), NameSet{round});
    EXPECT_EQ(Write().EventNames(), Names{round});
    isoprof_shutdown();
    EXPECT_EQ(isoprof_active_backend(), ISOPROF_BACKEND_NONE);
    EXPECT_OK(isoprof_init(nullptr));
    EXPECT_EQ(isoprof_write("old.json"), ISOPROF_ERROR_STATE);
  }
}

TEST_F(Lifecycle, ASpanThatWasOpenAtTheShutdownIsForgotten) {
  START(.backend = ISOPROF_BACKEND_NONE);
  isoprof_span_begin_text(isoprof_stream_get("vm"), "old");
  isoprof_shutdown();
  EXPECT_OK(isoprof_init(nullptr));
  START(.backend = ISOPROF_BACKEND_NONE);
  EXPECT_EQ(Write().EventNames(), Names());
}

TEST_F(Lifecycle, AStreamsFileStaysInTheFolderOfItsStart) {
  START(.backend = ISOPROF_BACKEND_NONE, .recorder = ISOPROF_RECORDER_STREAM,
        .output_path = "stream.json");
  Instant("vm", "event");
  std::filesystem::create_directory("elsewhere");
  std::filesystem::current_path("elsewhere");
  EXPECT_OK(isoprof_stop());
  EXPECT_EQ(Trace("../stream.json").EventNames(), Names{"event"});
}

TEST_F(Lifecycle, ShutdownIsSafeWhileOtherThreadsCall) {
  std::atomic<bool> done = false;
  std::atomic<int> calls = 0;
  const auto call = [&] {
    for (; !done; ++calls)
      CallEverything(isoprof_isolate_create("vm"), isoprof_stream_get("vm"),
                     isoprof_intern("name"));
  };
  const auto let_them_call = [&] {
    Until([&, goal = calls + 100] { return calls >= goal; }, std::this_thread::yield);
  };
  std::thread one(call);
  std::thread two(call);
  for (int round = 0; round < 3 && Start({.size = sizeof(isoprof_sampling_options)}); ++round) {
    let_them_call();
    isoprof_shutdown();
    let_them_call();
    EXPECT_OK(isoprof_init(nullptr));
  }
  done = true;
  one.join();
  two.join();
}

// Without a recording a round takes microseconds, so many calls meet a shutdown halfway.
TEST_F(Lifecycle, CallsThatMeetAShutdownHalfwayAreSafe) {
  std::atomic<bool> done = false;
  static std::atomic<int> wrong_data = 0;
  const auto log = [](const char*, void* data) { wrong_data += data != &wrong_data; };
  const isoprof_options options{sizeof options, log, &wrong_data, ISOPROF_NO_SIGNAL};
  std::thread other([&] {
    while (!done) {
      for (int i = 0; i < 20; ++i) isoprof_isolate_set_buffer(1, 0);
      CallEverything(isoprof_isolate_create("vm"), isoprof_stream_get("vm"),
                     isoprof_intern("name"));
    }
  });
  for (int round = 0; round < 5000; ++round) {
    isoprof_shutdown();
    EXPECT_OK(isoprof_init(&options));
  }
  done = true;
  other.join();
  isoprof_shutdown();
  EXPECT_EQ(wrong_data, 0);
}

TEST_F(Lifecycle, ShutdownWaitsForTheLogCallbackOnOtherThreads) {
  struct Steps {
    std::atomic<bool> entered = false;
    std::atomic<bool> shutting_down = false;
    std::atomic<bool> left = false;
  } steps;
  const auto log = [](const char* line, void* data) {
    Steps& seen = *static_cast<Steps*>(data);
    const std::string_view text = line;
    if (text == "shut down") seen.shutting_down = true;
    if (text.find("size is 0") == text.npos) return;
    seen.entered = true;
    while (!seen.shutting_down) std::this_thread::yield();
    // A shutdown that does not wait returns during this work.
    WorkA(20);
    seen.left = true;
  };
  isoprof_shutdown();
  const isoprof_options options{sizeof options, log, &steps};
  EXPECT_OK(isoprof_init(&options));
  std::thread other([] {
    const isoprof_options sizeless{};
    isoprof_init(&sizeless);
  });
  Until([&] { return steps.entered.load(); }, std::this_thread::yield);
  isoprof_shutdown();
  EXPECT_TRUE(steps.left);
  other.join();
}

TEST_F(Misuse, NullArgumentsAreCounted) {
  const isoprof_stream stream = isoprof_stream_get("vm");
  const isoprof_name name = isoprof_intern("event");
  START(.backend = ISOPROF_BACKEND_NONE);
  EXPECT_EQ(isoprof_intern(nullptr), 0U);
  EXPECT_EQ(isoprof_stream_get(nullptr), 0U);
  EXPECT_EQ(isoprof_isolate_enter(0), 0U);
  isoprof_isolate_destroy(isoprof_isolate_create(nullptr));
  isoprof_code_add(nullptr, 16, "nowhere");
  isoprof_frame_restore(isoprof_frame_push(0, nullptr));
  isoprof_span_end(isoprof_span_begin_text(stream, nullptr));
  isoprof_instant(stream, name, nullptr, 3);
  const isoprof_arg bad[] = {isoprof_arg_string(name, nullptr), {name, 99, {}}};
  isoprof_instant(stream, name, bad, 2);
  EXPECT_EQ(Write().EventNames(), (Names{"[unnamed]", "event", "event"}));
  EXPECT_EQ(ShutDownAndCount(), (Counts{{"api.null_argument", 10}}));
}

TEST_F(Misuse, StaleHandlesAreCountedAndTouchNoOtherIsolate) {
  const isoprof_isolate stale = isoprof_isolate_create("stale");
  isoprof_isolate_destroy(stale);
  const isoprof_isolate live = isoprof_isolate_create("live");
  isoprof_isolate_destroy(stale);
  EXPECT_EQ(isoprof_isolate_enter(stale), 0U);
  EXPECT_EQ(isoprof_isolate_enter_as_helper(UINT64_MAX), 0U);
  isoprof_isolate_set_paused(stale, true);
  isoprof_isolate_set_user_tag(stale, isoprof_intern("tag"));
  EXPECT_EQ(isoprof_isolate_set_buffer(stale, 10), ISOPROF_ERROR_ARGUMENT);
  isoprof_code_remove(&stale);
  isoprof_code_move(&stale, &live);
  isoprof_stream_set_enabled(UINT32_MAX, true);
  EXPECT_EQ(isoprof_isolate_set_user_tag(live, 0), 0U);
  EXPECT_EQ(ShutDownAndCount(), (Counts{{"api.stale_handle", 9}}));
}

TEST_F(Misuse, UnbalancedCallsAreCountedAndSamplingGoesOn) {
  const isoprof_isolate isolate = isoprof_isolate_create("vm");
  START();
  isoprof_sampling_enable();
  isoprof_frame_restore(5);
  isoprof_frame_set_line(1);
  const isoprof_scope outer = isoprof_isolate_enter(isolate);
  const isoprof_scope inner = isoprof_isolate_enter(isolate);
  const isoprof_span span = isoprof_span_begin_text(isoprof_stream_get("vm"), "once");
  std::thread([&] { isoprof_span_end(span), isoprof_isolate_exit(inner); }).join();
  isoprof_span_end(span);
  isoprof_span_end(span);
  isoprof_isolate_exit(outer);
  isoprof_isolate_exit(inner);
  // Numbers that no call gave.
  isoprof_set_vm_tag(UINT32_MAX - 1);
  isoprof_frame_push(UINT32_MAX, &isolate);
  UntilSampled(20 * kMs);
  EXPECT_EQ(Distinct(In("WorkA"), &Sample::isolate_name), NameSet{""});
  EXPECT_EQ(Write().EventNames(), Names{"once"});
  EXPECT_EQ(ShutDownAndCount(), (Counts{{"api.unbalanced_call", 8}}));
}

TEST_F(Misuse, NamesMayHoldAnyBytes) {
  const std::string odd = "\"\\\n\x1b;</b> \xc3\xa9\xff";
  const std::string as_text = "\"\\\n\x1b;</b> \xc3\xa9\xef\xbf\xbd";
  std::string every_byte;
  for (int byte = 1; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  const isoprof_name name = isoprof_intern(odd.c_str());
  START();
  EXPECT_OK(isoprof_thread_register(odd.c_str()));
  isoprof_isolate_enter(isoprof_isolate_create(odd.c_str()));
  isoprof_set_vm_tag(isoprof_intern(every_byte.c_str()));
  isoprof_frame_push(name, nullptr);
  const isoprof_arg arg = isoprof_arg_string(name, every_byte.c_str());
  isoprof_instant(isoprof_stream_get(odd.c_str()), name, &arg, 1);
  Instant("vm", std::string(100'000, 'x'));
  UntilSampled(20 * kMs);

  const Samples samples = In(odd, In("WorkA"));
  EXPECT_EQ(Distinct(samples, &Sample::isolate_name), NameSet{odd});
  EXPECT_EQ(Distinct(samples, &Sample::thread_name), NameSet{odd});
  EXPECT_EQ(Distinct(samples, &Sample::vm_tag), NameSet{every_byte});
  const Trace trace = Write();
  EXPECT_EQ(trace.EventNames(), (Names{as_text, std::string(1024, 'x')}));
  EXPECT_EQ(trace.Only(as_text).track, as_text);
  EXPECT_TRUE(trace.functions.contains(as_text));
  EXPECT_EQ(ShutDownAndCount(), (Counts{{"api.text_cut", 1}}));
}

TEST_F(Misuse, BadOptionsAndPathsAreRefusedWithTheReason) {
  const auto expect_refused = [](isoprof_status status, isoprof_status expected,
                                 const char* reason) {
    EXPECT_EQ(status, expected) << reason;
    EXPECT_THAT(isoprof_last_error(), HasSubstr(reason));
  };
  const auto start = [](const isoprof_sampling_options& options) {
    return isoprof_start(&options);
  };
  constexpr size_t kSize = sizeof(isoprof_sampling_options);
  expect_refused(isoprof_write("early.json"), ISOPROF_ERROR_STATE, "isoprof_start");
  expect_refused(start({}), ISOPROF_ERROR_ARGUMENT, "size");
  const isoprof_options no_size{};
  expect_refused(isoprof_init(&no_size), ISOPROF_ERROR_ARGUMENT, "size");
  expect_refused(start({.size = kSize, .period_us = 1}), ISOPROF_ERROR_ARGUMENT, "period");
  expect_refused(start({.size = kSize, .max_depth = UINT32_MAX}), ISOPROF_ERROR_ARGUMENT, "depth");
  expect_refused(start({.size = kSize, .recorder = ISOPROF_RECORDER_STREAM}),
                 ISOPROF_ERROR_ARGUMENT, "output_path");
  // An older program's struct ends sooner, and what lies after it is not read.
  EXPECT_OK(start({.size = offsetof(isoprof_sampling_options, period_us),
                   .backend = ISOPROF_BACKEND_NONE,
                   .period_us = 1}));
  expect_refused(isoprof_set_period(0), ISOPROF_ERROR_ARGUMENT, "period");
  expect_refused(isoprof_set_max_depth(0), ISOPROF_ERROR_ARGUMENT, "depth");
  expect_refused(isoprof_visit_samples(0, nullptr, nullptr), ISOPROF_ERROR_ARGUMENT, "visitor");
  const isoprof_write_options only_per_thread{.per_thread = true};
  expect_refused(isoprof_write_with("trace.json", &only_per_thread), ISOPROF_ERROR_ARGUMENT,
                 "size");
  expect_refused(isoprof_write(nullptr), ISOPROF_ERROR_ARGUMENT, ".json");
  expect_refused(isoprof_write("trace.txt"), ISOPROF_ERROR_ARGUMENT, ".json");
  expect_refused(isoprof_write("missing/trace.json"), ISOPROF_ERROR_SYSTEM, "missing");
  EXPECT_TRUE(std::filesystem::is_empty("."));
}

TEST_F(Quotas, AThreadsFullTablesAreCounted) {
  const isoprof_isolate isolate = isoprof_isolate_create("vm");
  const isoprof_stream stream = isoprof_stream_get("vm");
  const isoprof_name name = isoprof_intern("deep");
  START(.period_us = 5000, .max_depth = 8192);
  const std::vector<isoprof_arg> args(65, isoprof_arg_int(name, 1));
  isoprof_instant(stream, name, args.data(), args.size());
  for (int i = 0; i < 256 + 2; ++i) isoprof_isolate_enter(isolate);
  for (int i = 0; i < 512 + 3; ++i) isoprof_span_begin(stream, name);
  for (int i = 0; i < 4096 + 4; ++i) isoprof_frame_push(name, nullptr);
  UntilSampled(30 * kMs);
  isoprof_frame_restore(0);
  const Samples samples = In("WorkA");
  ASSERT_FALSE(samples.empty());
  EXPECT_EQ(samples[0].Count("deep"), 4096U);
  EXPECT_EQ(samples[0].Count("[too many frames]"), 1U);
  EXPECT_EQ(Write().events.size(), 1U + 512);
  EXPECT_EQ(ShutDownAndCount(), (Counts{{"api.too_many_arguments", 1},
                                        {"api.too_many_scopes", 2},
                                        {"api.too_many_open_spans", 3},
                                        {"api.too_many_frames", 4}}));
}

TEST_F(Quotas, FullIsolateAndCodeTablesAreCounted) {
  isoprof_isolate last = 0;
  for (int i = 0; i < 65'535 + 2; ++i) last = isoprof_isolate_create("one of many");
  const std::vector<char> code(262'144 + 3);
  for (const char& byte : code) isoprof_code_add(&byte, 1, "one of many");
  START(.backend = ISOPROF_BACKEND_NONE);
  isoprof_isolate_enter(last);
  Instant("vm", "event");
  EXPECT_EQ(Write().Only("event").track, "[too many isolates]");
  EXPECT_EQ(ShutDownAndCount(), (Counts{{"api.too_many_isolates", 2}, {"api.too_much_code", 3}}));
}

TEST_F(Quotas, WhatIsDroppedOrOneOffFillsNoTable) {
  START(.backend = ISOPROF_BACKEND_NONE, .timeline_bytes = 4096);
  for (int i = 0; i < 100'000; ++i) isoprof_isolate_destroy(isoprof_isolate_create("brief"));
  for (int i = 0; i < 4096 + 10; ++i) std::thread(isoprof_thread_register, "brief").join();
  // More bytes than the table of names has.
  for (int i = 0; i < 35'000; ++i) Instant("vm", std::to_string(i) + std::string(1000, '.'));
  EXPECT_THAT(Write().EventNames(), testing::Contains(testing::StartsWith("34999.")));
  EXPECT_EQ(ShutDownAndCount(), Counts());
}

// Names and streams are never freed, so this needs a process of its own.
void FillNamesAndStreams() {
  const isoprof_options options{
      sizeof options, [](const char* line, void*) { std::fprintf(stderr, "%s\n", line); }};
  const isoprof_sampling_options sampling{.size = sizeof sampling,
                                          .backend = ISOPROF_BACKEND_NONE,
                                          .recorder = ISOPROF_RECORDER_STREAM,
                                          .on_event = [](const isoprof_event* event, void*) {
                                            std::fprintf(stderr, "%s in %s\n", event->name,
                                                         event->stream);
                                          }};
  isoprof_init(&options);
  isoprof_stream stream = 0;
  isoprof_name name = 0;
  for (int i = 0; i < 300; ++i) stream = isoprof_stream_get(std::to_string(i).c_str());
  for (int i = 0; i < 35'000; ++i)
    name = isoprof_intern((std::to_string(i) + std::string(1000, '.')).c_str());
  const isoprof_status status = isoprof_start(&sampling);
  isoprof_instant(stream, name, nullptr, 0);
  isoprof_shutdown();
  std::exit(status);
}

TEST(QuotasDeathTest, FullNameAndStreamTablesSaySoAndAreCounted) {
  EXPECT_EXIT(
      FillNamesAndStreams(), testing::ExitedWithCode(0),
      testing::AllOf(HasSubstr("[too many names] in [too many streams]"),
                     HasSubstr("api.too_many_names: "), HasSubstr("api.too_many_streams: ")));
}

}  // namespace
}  // namespace contract
