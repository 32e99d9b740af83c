// Which frames and samples a report shows, and how it groups them.
#include "profile/callers.h"
#include "report/table.h"
#include "tests/unit/report/questions_fixture.h"

namespace isoprof {
namespace {

using testing::HasSubstr;
using testing::Not;
using Questions = QuestionTest;

TEST_F(Questions, ScriptFramesTakeTheTimeOfWhatTheyCall) {
  Add("main eval outer@a.js eval inner@a.js builtin read_[k]", 8);
  Add("main eval outer@a.js eval", 4);
  Add("main eval outer@a.js alloc mark", 3).vm_tag = builder_.String("GC");
  Add("helper sweep", 2).vm_tag = builder_.String("GC");
  Add("helper optimize", 6).vm_tag = builder_.String("Compile");
  Add("main init", 1);
  Add("[truncated] init", 1);
  Add("", 1);
  const Profile profile = Load({.frames = kScriptFrames});
  EXPECT_EQ(Rows(profile),
            "inner 8/8, [Compile] 6/6, [GC] 5/5, outer 4/15, [native] 2/2, [no stack] 1/1, "
            "[truncated] 0/1");
  EXPECT_EQ(profile.totals().weight, 26 * kMs);
  EXPECT_EQ(profile.totals().truncated, 1U);
  EXPECT_EQ(Rows(Opened()), Rows(profile));
  EXPECT_THAT(*TextReport(Opened(), {}, 0), HasSubstr("--frames all shows all"));
  EXPECT_THAT(Rows(Opened({.frames = FrameKinds()})), HasSubstr("read 8/8"));
  EXPECT_THAT(Rows(Load({.frames = FrameKinds{.script = false, .kernel = false}})),
              testing::AllOf(HasSubstr("builtin 8/8"), Not(HasSubstr("outer"))));
}

TEST_F(Questions, AViewOfAViewIsTheSame) {
  Add("main hot@a.js mark").vm_tag = builder_.String("GC");
  Profile profile = Load({.frames = kScriptFrames});
  ASSERT_TRUE(profile.Reshape({kScriptFrames}).ok());
  EXPECT_EQ(SummarizeCalls(profile, Recursion::kExact)->size(), 2U);
}

TEST_F(Questions, ARunThatIsMostlyNativeOpensWithAllFrames) {
  Add("main eval script@a.js", 4);
  Add("main work", 6);
  EXPECT_FALSE(OwnCodeShape(Load()));
}

TEST_F(Questions, WallModeLeadsWithTheFunctionThatWaited) {
  builder_.info.mode = Mode::kWall;
  Add("main fetch std::read __libc_read vfs_read_[k] schedule_[k]", 50, ThreadState::kBlocked);
  Add("main fetch", 2);
  Add("main fetch preempt_[k] schedule_[k]", 3, ThreadState::kWaitingForCpu);
  Add("main std::sort", 2);
  Add("__clone __futex schedule_[k]", 9, ThreadState::kBlocked);
  EXPECT_THAT(Rows(Load()), testing::StartsWith("schedule 62/62"));
  EXPECT_EQ(Rows(Opened()), "fetch 55/55, __futex 9/9, std::sort 2/2, main 0/57, __clone 0/9");
  EXPECT_THAT(*TextReport(Opened(), {.limit = 1}, 0),
              testing::ContainsRegex("running  blocked  waiting .*\n"
                                     "55.0 ms +83.3% +2.00 ms +50.0 ms +3.00 ms .* fetch\n"));
  EXPECT_THAT(*JsonReport(Load(), {}),
              HasSubstr(R"("running_s": 0, "blocked_s": 0.059, "waiting_s": 0.003, "idle_s": 0)"));
}

TEST_F(Questions, AScriptThatWaitedComesBeforeItsRuntimesOwnThreads) {
  builder_.info.mode = Mode::kWall;
  Add("eval job@/app/a.py wait@/usr/lib/python3.12/threading.py futex", 5, ThreadState::kBlocked);
  Add("pool futex", 90, ThreadState::kBlocked);
  EXPECT_THAT(*TextReport(Opened(), {}, 0), testing::ContainsRegex(" job .*\n.*\\[native\\]\n"));
}

TEST_F(Questions, FocusKeepsSamplesAndHideKeepsTime) {
  Add("main parse malloc", 1);
  Add("main parse_all Lexer::next free", 2);
  Add("main draw operator|", 4);
  EXPECT_EQ(Rows(Load({.focus = {"parse"}})), "malloc 1/1, main 0/1, parse 0/1");
  EXPECT_EQ(Load({.focus = {"PARS"}}).totals().weight, 3 * kMs);
  EXPECT_EQ(Load({.focus = {"/^(MALLOC|free)$/i"}}).totals().weight, 3 * kMs);
  EXPECT_EQ(Load({.focus = {"lexer", "operator|"}}).totals().weight, 6 * kMs);
  EXPECT_THAT(ErrorOf({.focus = {"/^all/"}}), HasSubstr("--focus '/^all/' matches nothing"));
  EXPECT_EQ(Rows(Load({.hidden = {"/malloc|free|::|^draw/"}})),
            "operator| 4/4, parse_all 2/2, parse 1/1, main 0/7");
}

TEST_F(Questions, APathNamesFunctionsIfNoNameDoes) {
  Add("route@/app/node_modules/express/a.js login@/app/a.js hash@/app/node_modules/bcrypt.js");
  EXPECT_EQ(Rows(Load({.focus = {"bcrypt.js"}, .hidden = {"node_modules"}})), "login 1/1");
}

TEST_F(Questions, ANarrowTerminalKeepsNamesBeforeTotals) {
  builder_.info.mode = Mode::kWall;
  for (const ThreadState state :
       {ThreadState::kRunning, ThreadState::kBlocked, ThreadState::kWaitingForCpu})
    Add("<module>@handlers.py fetch_user_profile@handlers.py", 2, state);
  const std::string text = *TextReport(Opened(), {}, 72);
  EXPECT_THAT(text, HasSubstr("2.00 ms  fetch_user_profile  handlers.py:1\n"));
  EXPECT_EQ(Cut("<module> (handlers.py)", 12, ColumnKind::kFunction), "<module> (h…");
}

TEST_F(Questions, HidingSplitsInlinedCallsAndMayLeaveNothing) {
  const LocationId inlined = builder_.AddLocation(
      {.has_symbol = true}, {{builder_.String("inner")}, {builder_.String("outer")}});
  Add("", 2).stack = builder_.AddStack(0, inlined);
  Add("lone", 1);
  EXPECT_EQ(Rows(Load({.hidden = {"inner", "lone"}})), "outer 2/2, [hidden] 1/1");
  EXPECT_EQ(Rows(Load({.focus = {"outer"}, .hidden = {"outer"}})), "inner 2/2");
  EXPECT_THAT(Load({.hidden = {"absent"}}).notes(),
              testing::ElementsAre("--hide 'absent' hides nothing."));
}

TEST_F(Questions, AnExactNameWinsOverAPattern) {
  for (const char* name : {"pool[1]", "pool1", "/pool/", "other"})
    Add("main").isolate = builder_.AddIsolate(name);
  Add("main", 7);
  const auto isolates = [&](const char* value) {
    return Rows(Load({.isolates = {value}}), GroupBy::kIsolate);
  };
  EXPECT_EQ(isolates("pool[1]"), "pool[1] 1/1");
  EXPECT_EQ(isolates("/pool/"), "/pool/ 1/1");
  EXPECT_EQ(isolates("/^POOL[1]/"), "pool1 1/1");
  EXPECT_EQ(isolates("[no isolate]"), "[no isolate] 7/7");
  EXPECT_THAT(ErrorOf({.isolates = {"pool"}}), HasSubstr("matches nothing; there are: /pool/,"));
  EXPECT_THAT(ErrorOf({.isolates = {"/a)(b/"}}),
              HasSubstr("--isolate: '/a)(b/' is no valid pattern"));
  EXPECT_THAT(ErrorOf({.isolates = {"/a{18446744073709551617}/"}}), HasSubstr("too large"));
  EXPECT_THAT(ErrorOf({.isolates = {"/" + std::string(2000, 'a') + "/"}}),
              HasSubstr("at most 1000 bytes"));
}

TEST_F(Questions, APatternTakesOnePassOverALongName) {
  Add(std::string(16'000, 'a'));
  EXPECT_EQ(Load({.focus = {"/(a|b)*a$/"}}).totals().samples, 1U);
}

TEST_F(Questions, GroupsAndFiltersByModuleProcessAndState) {
  builder_.info.mode = Mode::kWall;
  const auto in = [&](const char* module, const char* name) {
    return builder_.AddLocation({.module = builder_.AddModule(module), .has_symbol = true},
                                {{builder_.String(name)}});
  };
  const StackId app = builder_.AddStack(0, in("/bin/app", "main"));
  const StackId sort = builder_.AddStack(app, in("/lib/libc.so.6", "qsort"));
  Add("", 1).stack = sort;
  Add("", 2).stack = builder_.AddStack(sort, in("/bin/app", "compare"));
  Add("run@/src/a.js wait_[k]", 4, ThreadState::kBlocked).thread =
      builder_.AddThread("t", 8, 7, "node");
  Add("poll_[k]", 8, ThreadState::kBlocked).vm_tag = builder_.String("Event loop");
  EXPECT_EQ(Rows(Load(), GroupBy::kModule), "[kernel] 12/12, app 2/3, libc.so.6 1/3, a.js 0/4");
  EXPECT_EQ(Rows(Load(), GroupBy::kModule, SortBy::kTotal),
            "[kernel] 12/12, a.js 0/4, app 2/3, libc.so.6 1/3");
  EXPECT_EQ(Rows(Load(), GroupBy::kProcess), "test 11/11, node 4/4");
  EXPECT_EQ(Rows(Load(), GroupBy::kState), "idle 8/8, blocked 4/4, running 3/3");
  EXPECT_EQ(Rows(Load({.processes = {"7"}}), GroupBy::kState), "blocked 4/4");
  EXPECT_EQ(Rows(Load({.states = {Activity::kBlocked}}), GroupBy::kProcess), "node 4/4");
  EXPECT_THAT(ErrorOf({.threads = {"main"}, .processes = {"node"}}), HasSubstr("matches nothing"));
  builder_.info.mode = Mode::kCpu;
  EXPECT_THAT(ErrorOf({.states = {Activity::kBlocked}}), HasSubstr("record with --mode wall"));
}

TEST_F(Questions, CallersStandBelowTheFunctionThatTookTheTime) {
  Add("main parse malloc", 3);
  Add("main draw malloc", 1);
  Add("main draw", 2);
  const Profile profile = Load();
  const auto tree = SummarizeCallers(profile, Recursion::kExact);
  std::string text;
  for (const TreeRow& row : *tree) {
    text += std::string(row.code.function) + "<" +
            std::to_string(static_cast<int32_t>(row.parent)) + " " +
            std::to_string(row.cost.total / kMs) + ", ";
  }
  EXPECT_EQ(text, "malloc<-1 4, parse<0 3, main<1 3, draw<0 1, main<3 1, draw<-1 2, main<5 2, ");
  const auto key_of = [](const ProfileFrame& frame) { return frame.function; };
  const CallTree cut = InvertCallTree(*BuildCallTree(profile, key_of, Recursion::kExact), 4);
  ASSERT_EQ(cut.size(), 4U);
  EXPECT_EQ(cut.back().cost.self, 2 * kMs);
}

TEST_F(Questions, CallersStartAtTheFocus) {
  Add("main a list stat", 3);
  Add("main a list", 1);
  Add("main b list join", 2);
  Add("main stat", 9);
  EXPECT_THAT(*TextReport(Load({.focus = {"list"}}), {.callers = true}, 0), HasSubstr(R"(
6.00 ms   100%  1.00 ms  list
4.00 ms  66.7%           ├ a
4.00 ms  66.7%           │ main
2.00 ms  33.3%           └ b
)"));
}

TEST_F(Questions, TheLargestIdleRowIsShownPastTheLimit) {
  builder_.info.mode = Mode::kWall;
  Add("main@a.py one@a.py", 3);
  Add("main@a.py two@a.py", 2);
  Add("main@a.py poll@a.py", 90, ThreadState::kBlocked).vm_tag = builder_.String("Event loop");
  const std::string text = *TextReport(Opened(), {.limit = 1}, 0);
  EXPECT_THAT(text, testing::ContainsRegex(" one [^\n]*\n90.0 ms[^\n]* poll "));
  EXPECT_THAT(*TextReport(Opened({.states = {Activity::kIdle}}), {.limit = 1}, 0),
              Not(HasSubstr(" main ")));
}

TEST_F(Questions, ASuspendedSpanLeavesOutWhatRanMeanwhile) {
  AddTicks("job", 2), AddTicks("other", 3), AddTicks("job", 4);
  builder_.AddSpan("job", 1, 2 * kMs);
  builder_.AddSpan("job", 5 * kMs + 1, 4 * kMs);
  builder_.AddEvent(EventKind::kAsyncBegin, "job", 1).async_id = 1;
  builder_.AddEvent(EventKind::kAsyncEnd, "job", 9 * kMs + 1).async_id = 1;
  EXPECT_EQ(Rows(Load({.spans = {"job"}})), "job 6/6");
  EXPECT_EQ(Rows(Load({.spans = {"job (async)"}})), "job 6/6, other 3/3");
}

TEST_F(Questions, ATrunkIsFolded) {
  Add("t1 t2 t3 t4 t5 t6 t7 t8 fork left", 1);
  Add("t1 t2 t3 t4 t5 t6 t7 t8 fork right", 2);
  EXPECT_THAT(
      *TextReport(Load(), {.tree = true}, 0),
      testing::ContainsRegex(" t1\n.*\\[5 more frames: t2, t3, t4, …\\]\n.* t7\n.* t8\n.* fork\n"));
  EXPECT_THAT(*TextReport(Load(), {.tree = true, .limit = 0}, 0), HasSubstr(" t5\n"));
}

TEST_F(Questions, ALineHasItsSourceAsText) {
  Add("hot@a.js", 2);
  Add("cold@b.js");
  const auto source = [](std::string_view file, uint32_t line) -> Result<std::string> {
    if (file == "b.js") return Error{"b.js is newer"};
    return "line " + std::to_string(line) + "\x1b[2J";
  };
  const std::string text = *TextReport(Load(), {.by = GroupBy::kLine, .source_line = source}, 0);
  EXPECT_THAT(text, HasSubstr("a.js:3  hot\n        │ line 3\\x1b[2J\n"));
  EXPECT_THAT(text, HasSubstr("b.js:3  cold\n\nSome source is not shown: b.js is newer."));
}

TEST_F(Questions, ExportsHaveTheSameFrames) {
  Add("main eval hot@a.js secret", 2).vm_tag = builder_.String("GC");
  for (const Format format :
       {Format::kFolded, Format::kRecording, Format::kChrome, Format::kPerfetto}) {
    MemoryBytes out;
    ASSERT_TRUE(Export(Load({.frames = kScriptFrames}), format, out).ok());
    EXPECT_THAT(out.bytes(), Not(HasSubstr("secret")));
    if (format == Format::kRecording) continue;
    EXPECT_THAT(out.bytes(), HasSubstr("[GC]"));
  }
}

}  // namespace
}  // namespace isoprof
