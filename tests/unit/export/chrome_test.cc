#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "tests/support/profile_builder.h"
#include "tests/unit/export/trace.h"

namespace isoprof {
namespace {

constexpr int64_t kMs = 1'000'000;

// Samples and events of these tests count from here.
ProfileBuilder StartingAtOneMs() {
  ProfileBuilder builder;
  builder.info.start_ns = kMs;
  return builder;
}

template <typename Record>
Record& Assign(Record& record, IsolateId isolate, ThreadId thread, Role role = Role::kMutator) {
  record.isolate = isolate;
  record.thread = thread;
  record.role = role;
  return record;
}

TEST(Chrome, AnEmptyProfileIsValid) { EXPECT_EQ(Trace(ProfileBuilder()).times, Times{}); }

TEST(Chrome, TimesAreWeightsWhateverTheGapsAndOverlaps) {
  ProfileBuilder builder = StartingAtOneMs();
  builder.AddSample({"heavy"}, 5 * kMs);
  builder.AddSample({"overlapped"});
  builder.AddSample({"after_sleep"}).time_ns = 51 * kMs;
  builder.AddSample({}).time_ns = 52 * kMs + 20'000;
  const Trace trace(builder);
  EXPECT_EQ(trace.times, (Times{{"main;heavy", 5000},
                                {"main;overlapped", 1000},
                                {"main;after_sleep", 1000},
                                {"main;[unknown]", 1000}}));
  EXPECT_EQ(trace.first_us.at("main;after_sleep"), 50'001);
  EXPECT_EQ(trace.first_us.at("main;[unknown]"), 51'001) << "jitter is no gap";
}

TEST(Chrome, TheNodesOfAVastStackGoAheadOfItsSample) {
  ProfileBuilder builder = StartingAtOneMs();
  const Frame frame{builder.String("f"), builder.String(std::string(16'000, 'x'))};
  builder.AddSample({}).stack = builder.AddStack(0, builder.AddLocation({}, {300, frame}));
  const Trace trace(builder);
  EXPECT_EQ(trace.Phase("P").size(), 4U) << "the profile, two chunks of nodes, and the idle end";
  std::string path = "main";
  for (int depth = 0; depth < 300; ++depth) path += ";f";
  EXPECT_EQ(trace.times, (Times{{path, 1000}}));
}

TEST(Chrome, ASampleMovesEarlierToFitItsSpan) {
  ProfileBuilder builder = StartingAtOneMs();
  builder.AddSpan("span", 10 * kMs, 2 * kMs + 100'000);
  builder.AddSample({"first"}).time_ns = 11 * kMs + 700'000;
  builder.AddSample({"second"}).time_ns = 12 * kMs;
  const Trace trace(builder);
  EXPECT_EQ(trace.times, (Times{{"main;first", 1000}, {"main;second", 1000}}));
  EXPECT_EQ(trace.first_us.at("main;first"), 9101);
  EXPECT_EQ(trace.first_us.at("main;second"), 10'101);
}

// Spans from a fiftieth of a period up, and a timer that changes its phase as at a hop of CPU.
TEST(Chrome, EverySampleStartsInItsSpanAndTotalsHold) {
  ProfileBuilder builder = StartingAtOneMs();
  std::minstd_rand random;
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random()) % limit; };
  const char* const names[] = {"a", "b", "c"};
  Times expected;
  int64_t now_ns = kMs;
  int64_t tick_ns = now_ns;
  for (int i = 0; i < 900; ++i) {
    if (i % 3 == 0) tick_ns = (now_ns += below(3 * kMs)) + below(kMs);
    const int64_t length_ns = 20'000 + below(i % 2 == 0 ? 3 * kMs : kMs / 4);
    builder.AddSpan(names[i % 3], now_ns, length_ns);
    for (now_ns += length_ns; tick_ns < now_ns; tick_ns += kMs) {
      builder.AddSample({names[i % 3]}).time_ns = tick_ns;
      expected[std::string("main;") + names[i % 3]] += 1000;
    }
  }
  const Trace trace(builder);
  std::map<double, json> spans;
  for (const json& span : trace.Phase("X", "test")) spans[span["ts"]] = span;
  for (const auto& [path, total_us] : expected) {
    EXPECT_EQ(static_cast<int64_t>(trace.starts_us.count(path)), total_us / 1000);
    EXPECT_NEAR(trace.times.at(path), total_us, total_us * 0.01) << path;
    for (auto [at, end] = trace.starts_us.equal_range(path); at != end; ++at) {
      const auto& [begin_us, span] = *std::prev(spans.lower_bound(at->second));
      ASSERT_EQ("main;" + span["name"].get<std::string>(), path) << at->second;
      ASSERT_LT(at->second, begin_us + span["dur"].get<double>());
    }
  }
}

TEST(Chrome, WeightWithoutRoomIsMadeUpForOrSaid) {
  ProfileBuilder builder = StartingAtOneMs();
  const auto add = [&](const char* name, int64_t time_ns) {
    builder.AddSpan(name, time_ns, 50'000);
    builder.AddSample({name}).time_ns = time_ns + 10'000;
  };
  add("cut", 2 * kMs);
  add("whole", 2 * kMs + 100'000);
  const Trace cut(builder);
  EXPECT_EQ(cut.times, (Times{{"main;cut", 148}, {"main;whole", 1000}}));
  EXPECT_EQ(cut.exported.warnings.size(), 1U);

  add("cut", 9 * kMs);
  const Trace made_up(builder);
  EXPECT_EQ(made_up.times, (Times{{"main;cut", 2000}, {"main;whole", 1000}}));
  EXPECT_EQ(made_up.exported.warnings.size(), 0U);
}

TEST(Chrome, ThreadsKeepTheirOwnNodesAcrossChunks) {
  ProfileBuilder builder;
  const ThreadId threads[] = {builder.AddThread("a", 2), builder.AddThread("b", 2, 9)};
  Times expected;
  for (int i = 0; i < 2000; ++i) {
    const std::string name = "f" + std::to_string(i % 499);
    builder.AddSample({name}).thread = threads[i % 2];
    expected[(i % 2 == 0 ? "a;" : "b;") + name] += 1000;
  }
  const Trace trace(builder);
  EXPECT_GT(trace.Phase("P").size(), 4U);
  EXPECT_EQ(trace.times, expected);
}

TEST(Chrome, AThreadHasOneProfileAcrossExec) {
  ProfileBuilder builder;
  builder.AddSample({"before"}).thread = builder.AddThread("sh", 5, 5, "sh");
  builder.AddSample({"after"}).thread = builder.AddThread("cc1", 5, 5, "cc1");
  EXPECT_EQ(Trace(builder).times, (Times{{"cc1;before", 1000}, {"cc1;after", 1000}}));
}

TEST(Chrome, AProcessIsNotTitledLikeItsMainThread) {
  ProfileBuilder builder;
  builder.AddSample({"main"}).thread = builder.AddThread("sh", 5, 5, "sh");
  const json names = Trace(builder).Phase("M");
  EXPECT_EQ(names.front()["args"]["name"], "sh");
  EXPECT_EQ(names.back()["args"]["name"], "sh process");
}

TEST(Chrome, OffCpuTimeLiesBeforeItsSample) {
  ProfileBuilder builder = StartingAtOneMs();
  builder.info.mode = Mode::kWall;
  builder.AddSample({"work"});
  Sample& blocked = builder.AddSample({"read"}, 10 * kMs);
  blocked.time_ns = 21 * kMs;
  blocked.state = ThreadState::kBlocked;
  Sample& waiting = builder.AddSample({"work"}, 2 * kMs);
  waiting.time_ns = 23 * kMs;
  waiting.state = ThreadState::kWaitingForCpu;
  const Trace trace(builder);
  EXPECT_EQ(trace.times, (Times{{"main;work", 1000},
                                {"main;read;[blocked]", 10'000},
                                {"main;work;[waiting for CPU]", 2000}}));
  EXPECT_EQ(trace.first_us.at("main;read;[blocked]"), 10'001);
}

TEST(Chrome, AnIsolateHasOneTrackAndOneForEachHelper) {
  ProfileBuilder builder;
  const IsolateId isolate = builder.AddIsolate("page");
  const ThreadId one = builder.AddThread("one", 2);
  const ThreadId two = builder.AddThread("two", 3);
  Assign(builder.AddSample({"run"}), isolate, one);
  Assign(builder.AddSample({"run"}), isolate, two).user_tag = builder.String("login");
  Assign(builder.AddSample({"mark"}), isolate, one, Role::kHelper).vm_tag = builder.String("GC");
  builder.AddSample({"poll"}).thread = one;
  Assign(builder.AddSpan("task", kMs, kMs), isolate, two);

  const Trace by_isolate(builder);
  EXPECT_EQ(by_isolate.times, (Times{{"page;run", 1000},
                                     {"page;[user tag: login];run", 1000},
                                     {"page (helper one);[VM tag: GC];mark", 1000},
                                     {"one;poll", 1000}}));
  EXPECT_EQ(by_isolate.TrackName(by_isolate.Phase("X", "test").at(0)), "page");

  const Trace by_thread(builder, {.per_thread = true});
  EXPECT_EQ(by_thread.times, (Times{{"one;[isolate: page];run", 1000},
                                    {"two;[isolate: page];[user tag: login];run", 1000},
                                    {"one;[isolate: page];[VM tag: GC];mark", 1000},
                                    {"one;poll", 1000}}));
  EXPECT_EQ(by_thread.TrackName(by_thread.Phase("X", "test").at(0)), "two");
}

TEST(Chrome, LossesHaveTheirOwnTrack) {
  ProfileBuilder builder;
  builder.AddSample({"main"});
  builder.AddLoss({9 * kMs, 3, 3 * kMs});
  const Trace trace(builder);
  EXPECT_EQ(trace.times, (Times{{"main;main", 1000}, {"[lost];[lost]", 3000}}));
  EXPECT_EQ(trace.Phase("I").at(0)["args"]["samples"], 3);
}

TEST(Chrome, AFrameHasItsFunctionsFirstLineFromZero) {
  ProfileBuilder builder;
  const Frame frame{builder.String("f"), builder.String("f.c"), 17, 10};
  builder.AddSample({}).stack = builder.AddStack(0, builder.AddLocation({}, {frame}));
  json node = Trace(builder).Phase("P").at(1)["args"]["data"]["cpuProfile"]["nodes"].at(1);
  EXPECT_EQ(node["callFrame"]["url"], "f.c");
  EXPECT_EQ(node["callFrame"]["lineNumber"], 9);
}

TEST(Chrome, ACrossingSpanIsCutAndSaid) {
  ProfileBuilder builder = StartingAtOneMs();
  builder.AddSpan("outer", kMs + 130, 9'900);
  builder.AddSpan("crossing", kMs + 5'000, 20'000).unfinished = true;
  builder.AddSpan("next", kMs + 10'030, 30'000);
  const Trace trace(builder);
  json spans = trace.Phase("X", "test");
  EXPECT_EQ(spans[0]["ts"], 1.125);
  EXPECT_EQ(spans[0]["dur"], 9.875);
  EXPECT_EQ(spans[1]["dur"], 5);
  EXPECT_EQ(spans[1]["args"], json::parse(R"({"unfinished":true,"uncut_duration_us":20})"));
  EXPECT_EQ(spans[2]["dur"], 30);
  EXPECT_EQ(trace.exported.warnings.size(), 1U);
}

TEST(Chrome, CountersAreFiniteAndApartByIsolate) {
  ProfileBuilder builder;
  for (const double value : {1.5, std::nan(""), HUGE_VAL, 1e300}) {
    Assign(builder.AddEvent(EventKind::kCounter, "heap", kMs + (value > 2 ? 1 : 0)),
           builder.AddIsolate(std::to_string(value)), builder.MainThread())
        .value = value;
  }
  const Trace trace(builder);
  json counters = trace.Phase("C");
  ASSERT_EQ(counters.size(), 2U);
  EXPECT_EQ(counters[0]["args"]["value"], 1.5);
  EXPECT_EQ(counters[1]["args"]["value"], 1e300);
  EXPECT_NE(counters[0]["id"], counters[1]["id"]);
  EXPECT_EQ(trace.exported.warnings.size(), 1U);
}

TEST(Chrome, AsyncEventsPairWithinTheirIsolate) {
  ProfileBuilder builder = StartingAtOneMs();
  const IsolateId ids[] = {builder.AddIsolate("a"), builder.AddIsolate("b")};
  int64_t now_ns = 0;
  const auto add = [&](EventKind kind, const char* name, IsolateId isolate) {
    Assign(builder.AddEvent(kind, name, now_ns += kMs), isolate, builder.MainThread()).async_id =
        ~uint64_t{0};
  };
  add(EventKind::kAsyncBegin, "ends", ids[0]);
  add(EventKind::kAsyncBegin, "never ends", ids[1]);
  add(EventKind::kAsyncEnd, "other name", ids[0]);
  add(EventKind::kAsyncEnd, "never began", ids[0]);
  const Trace trace(builder);
  json begins = trace.Phase("b");
  json ends = trace.Phase("e");
  ASSERT_EQ(ends.size(), 2U);
  EXPECT_NE(begins[0]["id"], begins[1]["id"]);
  for (size_t i = 0; i < 2; ++i) {
    EXPECT_EQ(ends[i]["id"], begins[i]["id"]);
    EXPECT_EQ(ends[i]["name"], begins[i]["name"]);
  }
  EXPECT_EQ(ends[1]["args"]["unfinished"], true);
  EXPECT_EQ(trace.Phase("n").at(0)["name"], "never began");
}

TEST(Chrome, AnAsyncIdThatIsUniqueInItsProcessPairsAcrossIsolates) {
  ProfileBuilder builder = StartingAtOneMs();
  const auto add = [&](EventKind kind, int64_t time_ns, const char* isolate) {
    Event& event = builder.AddEvent(kind, "message", time_ns);
    Assign(event, builder.AddIsolate(isolate), builder.MainThread()).async_id = 7;
    event.crosses_isolates = true;
  };
  add(EventKind::kAsyncBegin, kMs, "sender");
  add(EventKind::kAsyncEnd, 2 * kMs, "receiver");
  const Trace trace(builder);
  json ends = trace.Phase("e");
  ASSERT_EQ(ends.size(), 1U);
  EXPECT_EQ(ends[0]["id"], trace.Phase("b").at(0)["id"]);
  EXPECT_FALSE(ends[0]["args"].contains("unfinished"));
}

TEST(Chrome, AnAsyncEndOutsideAnyIsolateFindsItsBegin) {
  ProfileBuilder builder = StartingAtOneMs();
  const IsolateId isolate = builder.AddIsolate("a");
  Assign(builder.AddEvent(EventKind::kAsyncBegin, "read", kMs), isolate, builder.MainThread())
      .async_id = 7;
  builder.AddEvent(EventKind::kAsyncEnd, "never began", 2 * kMs).async_id = 6;
  builder.AddEvent(EventKind::kAsyncEnd, "read", 3 * kMs).async_id = 7;
  const Trace trace(builder);
  json ends = trace.Phase("e");
  ASSERT_EQ(ends.size(), 1U);
  EXPECT_EQ(ends[0]["id"], trace.Phase("b").at(0)["id"]);
  EXPECT_FALSE(ends[0]["args"].contains("unfinished"));
  EXPECT_EQ(trace.Phase("n").at(0)["name"], "never began");
}

TEST(Chrome, AnyBytesAndNumbersSurvive) {
  const std::string text = std::string(1, '\0') + "\"\\;\n</script>\x1b[0m\xc3\xa9";
  const std::string bytes = text + "\xe2";
  const std::string valid = text + "\xef\xbf\xbd";
  ProfileBuilder builder;
  builder.info.command = bytes;
  builder.AddSample({bytes}).thread = builder.AddThread(bytes, 2, 2, bytes);
  const std::vector<Argument> arguments = {{builder.String(bytes), std::string_view(bytes)},
                                           {builder.String("small"), int64_t{-7}},
                                           {builder.String("large"), INT64_MIN},
                                           {builder.String("nan"), std::nan("")}};
  builder.AddEvent(EventKind::kInstant, "", kMs, arguments).text = bytes;
  const Trace trace(builder);
  EXPECT_EQ(trace.times, (Times{{valid + ";" + valid, 1000}}));
  json instant = trace.Phase("I").at(0);
  EXPECT_EQ(instant["name"], valid);
  EXPECT_EQ(
      instant["args"],
      (json{{valid, valid}, {"small", -7}, {"large", "-9223372036854775808"}, {"nan", "NaN"}}));
  EXPECT_EQ(trace.exported.bytes.find("</script"), std::string::npos);
}

}  // namespace
}  // namespace isoprof
