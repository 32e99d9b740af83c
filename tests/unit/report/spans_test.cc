// Questions about spans, counters and stalls.
#include <random>

#include "profile/diff/diff.h"
#include "profile/spans/slowest.h"
#include "profile/spans/span_summary.h"
#include "profile/stalls.h"
#include "tests/unit/report/questions_fixture.h"

namespace isoprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Spans : public QuestionTest {
 protected:
  // A span around the ticks of `work`, and a millisecond outside.
  Event& AddFrame(const std::vector<std::pair<const char*, int>>& work, int64_t number = 0) {
    const int64_t begin_ns = now_ns_ + 1;
    for (const auto& [calls, ticks] : work) AddTicks(calls, ticks);
    Event& span = builder_.AddSpan("frame", begin_ns, now_ns_ + 1 - begin_ns,
                                   {{builder_.String("number"), number}});
    Add("main rest");
    return span;
  }

  // "NAME COUNT TOTAL P50 P99 MAX CPU" of each row, in milliseconds.
  std::vector<std::string> SpanRows(const Filter& filter = {}) const {
    const auto rows = SummarizeSpans(Load(filter));
    std::vector<std::string> texts;
    for (const SpanRow& row : *rows) {
      std::string& text = texts.emplace_back(row.name + " " + std::to_string(row.count));
      for (const int64_t ns : {row.total_ns, row.p50_ns, row.p99_ns, row.max_ns, row.cpu_ns})
        text += " " + std::to_string(ns / kMs);
    }
    return texts;
  }
};

TEST_F(Spans, FiguresAreThoseOfRealSpans) {
  for (int ms = 1; ms <= 200; ++ms) AddFrame({{"main draw", ms}});
  builder_.AddSpan("elsewhere", 0, 50 * kMs).thread = builder_.AddThread("other", 2);
  EXPECT_THAT(SpanRows(),
              ElementsAre("frame 200 20100 100 198 200 20100", "elsewhere 1 50 50 50 50 0"));
  EXPECT_EQ(Rows(Load({.spans = {"/^FRA/"}})), "draw 20100/20100, main 0/20100");
  EXPECT_THAT(ErrorOf({.spans = {"fram"}}), HasSubstr("there are: elsewhere, frame"));
}

TEST_F(Spans, ASampleCountsOnceInSpansOfOneNameAndOnlyForItsPart) {
  builder_.info.mode = Mode::kWall;
  Add("main spin", 40);
  Add("main sleep", 60, ThreadState::kBlocked);
  builder_.AddSpan("call", 10 * kMs, 20 * kMs);
  builder_.AddSpan("call", 15 * kMs, 5 * kMs);
  builder_.AddSpan("call", 35 * kMs, 15 * kMs);
  builder_.AddSpan("inner", 11 * kMs, 2 * kMs);
  builder_.AddSpan("outer", 0, 100 * kMs);
  EXPECT_THAT(SpanRows({.spans = {"call"}}),
              ElementsAre("call 3 40 15 20 20 25", "inner 1 2 2 2 2 2"));
  EXPECT_EQ(SpanRows()[1], "call 3 40 15 20 20 25");
  EXPECT_EQ(Rows(Load({.spans = {"call"}})), "spin 25/25, sleep 10/10, main 0/35");
  EXPECT_EQ(Rows(Load({.from_ns = 38 * kMs, .spans = {"call"}})),
            "sleep 10/10, spin 2/2, main 0/12");
}

TEST_F(Spans, AsyncWorkIsPairedBeforeItIsFiltered) {
  const IsolateId isolate = builder_.AddIsolate("app");
  const ThreadId io = builder_.AddThread("io", 2);
  const auto add = [&](EventKind kind, uint64_t id, int64_t ms) -> Event& {
    Event& event = builder_.AddEvent(kind, "fetch", ms * kMs,
                                     {{builder_.String(ms < 6 ? "url" : "status"), ms}});
    event.async_id = id;
    return event;
  };
  add(EventKind::kAsyncEnd, 1, 6).thread = io;
  add(EventKind::kAsyncBegin, 1, 2).isolate = isolate;
  add(EventKind::kAsyncEnd, 9, 7);
  add(EventKind::kAsyncBegin, 2, 9).isolate = isolate;
  for (int tick = 0; tick < 10; ++tick) {
    Sample& sample = Add("main");
    sample.isolate = isolate;
    sample.thread = io;
  }
  EXPECT_THAT(SpanRows({.isolates = {"app"}}), ElementsAre("fetch 2 5 1 4 4 5"));
  EXPECT_THAT(SpanRows({.from_ns = 4 * kMs, .to_ns = 8 * kMs}), ElementsAre("fetch 1 2 2 2 2 2"));
  const std::string json = *JsonReport(Load(), {.slowest = 2});
  EXPECT_THAT(json, HasSubstr(R"("arguments": {"url": 2, "status": 6})"));
  EXPECT_THAT(json, HasSubstr(R"("async": true, "unfinished": true)"));
}

TEST_F(Spans, AnExportHasTheAsyncWorkInsideASpanAndNoOther) {
  builder_.AddSpan("frame", 0, 10 * kMs);
  for (const int64_t begin_ms : {2, 8, 20}) {
    builder_.AddEvent(EventKind::kAsyncBegin, "timer", begin_ms * kMs);
    builder_.AddEvent(EventKind::kAsyncEnd, "timer", (begin_ms + 4) * kMs);
  }
  std::vector<int64_t> times_ms;
  const auto note = [&](const Event& event) { times_ms.push_back(event.time_ns / kMs); };
  ASSERT_TRUE(Load({.spans = {"frame"}}).Walk({.event = note}).ok());
  EXPECT_THAT(times_ms, ElementsAre(0, 2, 6));
}

TEST_F(Spans, TheSlowestNameWhatAUsualOneDoesNotRun) {
  for (int frame = 0; frame < 100; ++frame) {
    AddFrame({{"main step draw", frame == 70 ? 25 : 5},
              {"main step load read", frame == 30 ? 30 : 0},
              {"main step load unzip", frame == 30 ? 20 : 0}},
             frame);
  }
  const Profile profile = Load({.from_ns = 12 * kMs});
  const auto slowest = FindSlowest(profile, 3);
  const auto unusual = [&](size_t at) {
    std::vector<std::string_view> names;
    for (const UnusualCall& call : (*slowest)[at].unusual) names.push_back(call.code.function);
    return names;
  };
  EXPECT_THAT(unusual(0), ElementsAre("load", "read", "unzip"));
  EXPECT_THAT(unusual(1), ElementsAre("draw"));
  EXPECT_THAT(unusual(2), ElementsAre());
  EXPECT_THAT(*JsonReport(profile, {.slowest = 1}),
              HasSubstr(R"({"name": "frame", "begin_s": 0.180000001, "total_s": 0.055,)"));
  const std::string text = *TextReport(profile, {.slowest = 2}, 0);
  EXPECT_THAT(text, HasSubstr("number=30\n"));
  EXPECT_THAT(text, HasSubstr("25.0 ms in draw, usually 5.00 ms"));
}

TEST_F(Spans, HelpersDoNotHideThatSlowAsyncWorkWasOffTheCpu) {
  const IsolateId isolate = builder_.AddIsolate("main");
  for (int tick = 0; tick < 10; ++tick) {
    Sample& sample = Add("work");
    sample.isolate = isolate;
    sample.role = tick < 2 ? Role::kMutator : Role::kHelper;
  }
  for (const EventKind kind : {EventKind::kAsyncBegin, EventKind::kAsyncEnd}) {
    Event& edge = builder_.AddEvent(kind, "job", kind == EventKind::kAsyncEnd ? 12 * kMs + 1 : 1);
    edge.isolate = isolate;
    edge.async_id = 1;
  }
  EXPECT_THAT(*TextReport(Load(), {.slowest = 1}, 0),
              testing::AllOf(HasSubstr("10.0 ms of CPU time. Of that, 8.00 ms is on helper"),
                             HasSubstr("10.0 ms has no samples")));
}

TEST_F(Spans, CountersHaveTheirLeastMeanAndMost) {
  for (const double value : {4.0, -2.0, std::nan(""), 10.0})
    builder_.AddEvent(EventKind::kCounter, "heap", now_ns_ += kMs).value = value;
  EXPECT_THAT(*JsonReport(Load(), {.by = GroupBy::kSpan}),
              HasSubstr(R"({"name": "heap", "count": 3, "min": -2, "mean": 4, "max": 10)"));
}

TEST_F(Spans, DiffFlagsASpanThatIsSlowerAndNoOther) {
  const auto measure = [](double growth, uint32_t seed) {
    ProfileBuilder run;
    std::minstd_rand random(seed);
    run.AddSample({"main"}, kSecond);
    for (int at = 0; at < 200; ++at) {
      const auto jitter = static_cast<double>(random() % kMs);
      run.AddSpan("grows", 0, static_cast<int64_t>(growth * (kMs + jitter)));
      run.AddSpan("steady", 0, kMs + static_cast<int64_t>(random() % (20 * kMs)));
    }
    run.AddSpan("once", 0, seed * kMs);
    run.AddSpan(seed == 1 ? "gone" : "new", 0, kMs);
    return *MeasureRun(*Profile::Load(run), "run", GroupBy::kSpan);
  };
  const auto flagged = [&](double growth) {
    const std::vector runs = {measure(1, 1), measure(growth, 2)};
    const auto diff = CompareRuns({runs.data(), 1}, {&runs[1], 1});
    std::string text;
    for (const SpanChange& change : diff->spans) {
      if (change.judgement.verdict != Verdict::kNoise)
        text += change.name + " " + std::string(VerdictName(change.judgement.verdict));
    }
    EXPECT_EQ(diff->spans.size(), 5U);
    return text;
  };
  EXPECT_EQ(flagged(1.05), "");
  EXPECT_EQ(flagged(1.5), "grows slower");
  EXPECT_EQ(flagged(0.5), "grows faster");
}

class Stalls : public QuestionTest {
 protected:
  static constexpr const char* kUsual = "loop emit@node:events handle@app.js render@app.js";
  static constexpr const char* kSlow = "loop emit@node:events handle@app.js rebuild@app.js";

  // "CALLBACK MILLISECONDS LEAF" of the longest, with a "?" if it may be several calls.
  std::string Longest() const {
    const Profile profile = Load();
    const Stall stall = FindStalls(profile, 1)->at(0);
    return std::string(stall.callback.function) + " " +
           std::to_string((stall.end_ns - stall.begin_ns) / kMs) + " " +
           std::string(stall.heaviest.back().function) + (stall.may_be_several ? "?" : "");
  }
  // The loop is seen between one request in `every` and the next.
  void Saturate(int requests, uint32_t every) {
    while (requests-- > 0) {
      AddTicks(kUsual, 5);
      if (random_() % every == 0) Add("loop write@node:net");
    }
  }

  std::minstd_rand random_;
};

TEST_F(Stalls, OneSlowCallIsWholeThroughAPreemptionAndACutStack) {
  for (int request = 0; request < 200; ++request) {
    AddTicks(kUsual, 2);
    if (request == 120) {
      AddTicks(kSlow, 30);
      now_ns_ += 8 * kMs;
      AddTicks(kSlow, 30);
      Add("[truncated] deep@app.js");
      AddTicks(kSlow, 9);
    }
    Add("loop");
    now_ns_ += 5 * kMs;
  }
  EXPECT_EQ(Longest(), "handle 80 rebuild");
}

TEST_F(Stalls, TheOneCallOfAQuietServiceIsNoSaturation) {
  builder_.info.end_ns = 3 * kSecond;
  AddTicks(kSlow, 500);
  EXPECT_EQ(Longest(), "handle 500 rebuild");
  for (int turn = 0; turn < 50; ++turn) {
    now_ns_ += 4 * kMs;
    AddTicks(kSlow, 6);
  }
  EXPECT_EQ(Longest(), "handle 1000 rebuild?");
  EXPECT_THAT(*TextReport(Load({.to_ns = kSecond}), {.stalls = true}, 0),
              testing::Not(HasSubstr("no slow call")));
}

TEST_F(Stalls, SleepsTellAPreemptionFromAReturnToTheLoop) {
  for (uint8_t request = 1; request < 200; ++request) {
    for (int turn = 0; turn < (request == 120 ? 10 : 1); ++turn) {
      for (int tick = 0; tick < 3; ++tick) Add(kUsual).sleeps = request;
      now_ns_ += 5 * kMs;
    }
  }
  EXPECT_EQ(Longest(), "handle 75 render");
}

TEST_F(Stalls, ALibrarysHandlerIsACallbackAndASleepingThreadIsNone) {
  builder_.info.mode = Mode::kWall;
  const std::string handler =
      "serve@/lib/python3/socketserver.py handle@/lib/python3/http/server.py";
  Add(handler + " readline@/lib/python3/socket.py", 500, ThreadState::kBlocked);
  AddTicks(handler + " list_directory@/lib/python3/http/server.py", 40);
  Add("worker@app.py get@/lib/python3/queue.py", 540, ThreadState::kBlocked).thread =
      builder_.AddThread("pool", 2);
  EXPECT_EQ(Longest(), "handle 40 list_directory");
}

TEST_F(Stalls, ATimersCallsAreNotJoined) {
  for (int call = 0; call < 100; ++call) {
    AddTicks(kUsual, 10);
    now_ns_ += 10 * kMs;
    if (call % 4 == 0) Add("loop");
  }
  EXPECT_EQ(Longest(), "handle 10 render");
}

TEST_F(Stalls, ASaturatedServiceIsSaidToShowNoSlowCall) {
  Saturate(2000, 10);
  EXPECT_THAT(Longest(), testing::EndsWith("render?"));
  const std::string text = *TextReport(Load(), {.stalls = true}, 0);
  EXPECT_THAT(text, HasSubstr("Samples cannot see a brief return to the event loop"));
  EXPECT_THAT(text, HasSubstr("it shows no slow call"));

  Add("loop");
  AddTicks(kSlow, 400);
  Add("loop");
  EXPECT_EQ(Longest(), "handle 400 rebuild");
  EXPECT_THAT(*TextReport(Load(), {.stalls = true}, 0), testing::Not(HasSubstr("no slow call")));
}

TEST_F(Stalls, AWaitInsideACallbackCountsAndIdleTimeDoesNot) {
  builder_.info.mode = Mode::kWall;
  const std::string loop = "main@app.py run@/usr/lib/python3.12/asyncio/base_events.py ";
  Add(loop + "select@/usr/lib/python3.12/selectors.py", 900, ThreadState::kBlocked);
  Add(loop + "view@app.py", 3);
  Add(loop + "view@app.py query@app.py", 60, ThreadState::kBlocked).time_ns += 10 * kMs;
  Add(loop + "view@app.py query@app.py", 10, ThreadState::kWaitingForCpu);
  Add(loop + "view@app.py", 500, ThreadState::kBlocked).vm_tag = builder_.String("Event loop");
  EXPECT_EQ(Longest(), "view 73 query");
  EXPECT_EQ(Rows(Load(), GroupBy::kState),
            "idle 1400/1400, blocked 60/60, waiting 10/10, running 3/3");
  EXPECT_THAT(*TextReport(Opened(), {}, 0), testing::ContainsRegex("in\n[^\n]* query "));
}

}  // namespace
}  // namespace isoprof
