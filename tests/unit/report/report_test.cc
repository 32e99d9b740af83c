#include "report/report.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "base/units.h"
#include "report/table.h"
#include "tests/support/profile_builder.h"

namespace isoprof {
namespace {

using Names = std::vector<std::string>;
constexpr int64_t kMs = kMillisecond;

class Report : public testing::Test {
 protected:
  Profile Load() { return std::move(*Profile::Load(builder)); }

  // "NAME SELF/TOTAL" of each row, in milliseconds.
  std::string Rows(GroupBy by) {
    const Profile profile = Load();
    const auto rows = Summarize(profile, by);
    std::string text;
    for (const SummaryRow& row : *rows) {
      text += (text.empty() ? "" : ", ") + row.name + " " + std::to_string(row.cost.self / kMs) +
              "/" + std::to_string(row.cost.total / kMs);
    }
    return text;
  }

  std::string Text(const ReportRequest& arguments, size_t width = 0) {
    return *TextReport(Load(), arguments, width);
  }
  // What stands between the header and any closing remark.
  std::string Table(const ReportRequest& arguments, size_t width = 0) {
    const std::string text = Text(arguments, width);
    const size_t start = text.find("\n\n") + 1;
    const size_t end = text.find("\n\n", start);
    return text.substr(start, end == std::string::npos ? end : end + 1 - start);
  }
  std::string Json(const ReportRequest& arguments) { return *JsonReport(Load(), arguments); }

  void AddIsolates() {
    const IsolateId alpha = builder.AddIsolate("alpha");
    const auto add = [&](int64_t ms, const char* vm_tag, const char* user_tag, ThreadState state) {
      Sample& sample = builder.AddSample({"main"}, ms * kMs);
      sample.isolate = alpha;
      sample.vm_tag = builder.String(vm_tag);
      sample.user_tag = builder.String(user_tag);
      sample.state = state;
    };
    add(40, "", "parse", ThreadState::kRunning);
    add(20, "GC", "", ThreadState::kRunning);
    add(10, "GC", "", ThreadState::kBlocked);
    builder.AddSample({"main"}, 30 * kMs).thread = builder.AddThread("pool", 9);
    builder.AddIdleTime({builder.AddIsolate("beta"), kMs, 501 * kMs, 500 * kMs});
  }

  ProfileBuilder builder;
};

testing::AssertionResult Has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in\n" << text.substr(0, 4000);
}

TEST_F(Report, RecursionCountsOnceInTotals) {
  builder.AddSample({"main", "a", "a", "b", "a"}, 5 * kMs);
  builder.AddSample({"main", "b", "a", "b"}, 2 * kMs);
  builder.AddSample({"main", "b"}, 1 * kMs);
  builder.AddStack({"main", "never_sampled"});
  EXPECT_EQ(Rows(GroupBy::kFunction), "a 5/7, b 3/8, main 0/8");
}

TEST_F(Report, InlinedCallsAreFramesWithLines) {
  const Frame inner{builder.String("inner"), builder.String("src/a.h"), 3};
  const Frame outer{builder.String("outer"), builder.String("src/a.c"), 20};
  const StackId main = builder.AddStack({"main"});
  builder.AddSample({}, 3 * kMs).stack =
      builder.AddStack(main, builder.AddLocation({.address = 1}, {inner, outer}));
  builder.AddSample({}, 1 * kMs).stack = builder.AddStack(
      main, builder.AddLocation({.address = 2}, {{outer.function, outer.file, 21}}));
  EXPECT_EQ(Rows(GroupBy::kFunction), "inner 3/3, outer 1/4, main 0/4");
  EXPECT_EQ(Rows(GroupBy::kLine), "src/a.h:3 3/3, src/a.c:21 1/1, main 0/4, src/a.c:20 0/3");
}

TEST_F(Report, WhatIsMissingShowsPastTheLimit) {
  builder.AddSample({"main", "work"}, 6 * kMs);
  builder.AddSample({"[truncated]", "read_[k]"}, 2 * kMs);
  builder.AddSample({}, 1 * kMs);
  builder.AddLoss({kMs, 1, kMs});
  EXPECT_TRUE(Has(Text({}), "3 (9.00 ms), 1 lost, 1 truncated"));
  EXPECT_TRUE(Has(Rows(GroupBy::kFunction), "[no stack] 1/1"));
  EXPECT_EQ(Table({.limit = 2}), R"(
   self      %    total      %  function     in
6.00 ms  60.0%  6.00 ms  60.0%  work
2.00 ms  20.0%  2.00 ms  20.0%  read         [kernel]
1.00 ms  10.0%  1.00 ms  10.0%  [lost]
      0     0%  2.00 ms  20.0%  [truncated]
)");
}

TEST_F(Report, IsolatesShowTheirStatesAndTags) {
  AddIsolates();
  EXPECT_EQ(Table({.by = GroupBy::kIsolate}), R"(
   time      %  isolate           running       GC  blocked    idle
70.0 ms  70.0%  alpha             40.0 ms  20.0 ms  10.0 ms
30.0 ms  30.0%    vm-tag GC
40.0 ms  40.0%    user-tag parse
30.0 ms  30.0%  [no isolate]      30.0 ms
      0     0%  beta                                         500 ms
)");
  EXPECT_TRUE(Has(Json({.by = GroupBy::kIsolate}),
                  R"("running_s": 0.04, "gc_s": 0.02, "blocked_s": 0.01, "waiting_s": 0, )"
                  R"("idle_s": 0, "vm_tags": {"GC": 0.03}, "user_tags": {"parse": 0.04})"));
}

TEST_F(Report, IdleCountsInNoShare) {
  AddIsolates();
  EXPECT_EQ(Table({.by = GroupBy::kVmTag}), R"(
   time      %  samples  vm-tag
 500 ms      -        -  Idle
70.0 ms  70.0%        2  [no tag]
30.0 ms  30.0%        2  GC
)");
  EXPECT_EQ(Rows(GroupBy::kUserTag), "[no tag] 60/60, parse 40/40");
  EXPECT_EQ(Rows(GroupBy::kThread), "main 70/70, pool 30/30");
}

TEST_F(Report, TreeIsPrunedAndFoldsRecursion) {
  builder.AddSample({"main", "light"}, 250 * kMs);
  builder.AddSample({"main", "tiny"}, 1 * kMs);
  builder.AddSample({"main", "heavy"}, 49 * kMs);
  Names deep(4002, "recurse");
  deep[0] = "main";
  deep[1] = "heavy";
  builder.AddSample(deep, 700 * kMs);
  EXPECT_EQ(Table({.tree = true}), R"(
 total      %     self  function
1.00 s   100%           main
749 ms  74.9%  49.0 ms  ├ heavy
700 ms  70.0%   700 ms  │ recurse (up to 4,000 deep)
250 ms  25.0%   250 ms  └ light
)");
  EXPECT_TRUE(Has(Table({.tree = true, .limit = 0}), "└ tiny"));
  EXPECT_FALSE(Has(Table({.tree = true, .limit = 3}), "light"));
}

TEST_F(Report, TheDeepestStackIsShortInTextAndWholeInJson) {
  Names deep;
  for (int depth = 0; depth < 65'536; ++depth) deep.emplace_back(depth % 2 ? "odd" : "even");
  builder.AddSample(deep);
  EXPECT_EQ(Rows(GroupBy::kFunction), "odd 1/1, even 0/1");
  const std::string tree = Table({.tree = true});
  EXPECT_TRUE(Has(tree, "[65,532 more frames: odd, even]"));
  EXPECT_EQ(Split(tree, "\n").size(), 1 + 1 + 1 + 2 + 1U);
  EXPECT_TRUE(Has(Json({.tree = true}), R"("samples": 1, "parent": 65534)"));
}

TEST_F(Report, AHotFrameInALongChainStays) {
  Names chain;
  for (int depth = 0; depth < 100; ++depth) {
    chain.push_back("f" + std::to_string(depth));
    if (depth == 50 || depth == 99) builder.AddSample(chain);
  }
  EXPECT_TRUE(Has(Table({.tree = true}), "1.00 ms  f50\n"));
}

TEST_F(Report, TextFitsTheTerminalAndCannotDriveIt) {
  std::string wide;
  for (int n = 0; n < 80; ++n) wide += "界";
  const ModuleId module = builder.AddModule("/lib/lib" + std::string(70, 'm') + ".so");
  const Frame frame{builder.String(wide), builder.String("/" + wide + "/end.c"), 12};
  builder.AddSample({}).stack =
      builder.AddStack(0, builder.AddLocation({.module = module}, {frame}));
  builder.AddSample({"bad\x1b[2J\n\xff"});
  builder.info.command = "run \x1b]0;title\x07";
  for (const size_t width : {60, 61, 80, 132}) {
    for (const ReportRequest& arguments :
         {ReportRequest{}, {.by = GroupBy::kLine}, {.tree = true}}) {
      const std::string text = Text(arguments, width);
      EXPECT_EQ(text.find('\x1b'), std::string::npos);
      EXPECT_EQ(text, ValidUtf8(text));
      for (const auto line : Split(text, "\n")) EXPECT_LE(DisplayWidth(line), width) << line;
    }
  }
  EXPECT_EQ(DisplayWidth("a界e\u0301"), 4U);
  EXPECT_TRUE(Has(Text({.by = GroupBy::kLine}, 80), "/end.c:12"));
  EXPECT_TRUE(Has(Text({}), wide));
}

TEST(ReportTable, LongNamesKeepThePartThatTellsThemApart) {
  const auto cut = [](const std::string& text, ColumnKind kind) {
    return LayOutTable({{"", kind}}, {{text}}, 24);
  };
  EXPECT_EQ(cut("std::vector<a::B<int>, c::D>::size", ColumnKind::kFunction),
            "\nstd::vector<>::size\n");
  EXPECT_EQ(cut("│ └ a_long_namespace::Table<int>::Find", ColumnKind::kFunction),
            "\n│ └ …::Table<>::Find\n");
  EXPECT_EQ(cut("a_long_namespace::Key::operator<", ColumnKind::kFunction),
            "\n…::Key::operator<\n");
  EXPECT_EQ(cut("/usr/include/c++/12/bits/move.h:50", ColumnKind::kPath),
            "\n…/c++/12/bits/move.h:50\n");
}

TEST_F(Report, JsonHasTheContractsKeysAndAllRows) {
  for (int n = 1; n <= 40; ++n) builder.AddSample({"f\"" + std::to_string(n)}, n * kMs);
  const std::string json = Json({});
  for (const char* part :
       {R"("backend": "bpf")", R"("mode": "cpu")", R"("rate_hz": 1000)", R"("duration_s": 0.0)",
        R"("samples": 40,)", R"("lost": 0,)", R"("truncated": 0,)", R"({"name": "f\"1",)",
        "\"rows\": [\n    {\"name\": \"f\\\"40\", \"self_s\": 0.04, \"total_s\": 0.04,"}) {
    EXPECT_TRUE(Has(json, part));
  }
  EXPECT_FALSE(Has(Json({.limit = 39}), R"({"name": "f\"1",)"));
  EXPECT_TRUE(Has(Text({}), "25 of 40 rows"));
}

TEST_F(Report, TextShowsTheFirstOfManyNotesAndJsonAll) {
  builder.Add([](RecordSink& sink) {
    for (int n = 1; n <= 10'000; ++n) sink.OnNote("note " + std::to_string(n) + ".");
  });
  const std::string text = Text({});
  EXPECT_TRUE(
      Has(text, "note 10.\nNote      9,990 more notes are not shown; `isoprof report --json`"));
  EXPECT_LT(Split(text, "\n").size(), 20U);
  EXPECT_TRUE(Has(Json({}), R"("note 9999.", "note 10000."])"));
}

TEST_F(Report, AnEmptyRecordingSaysSo) {
  EXPECT_TRUE(Has(Text({.by = GroupBy::kThread, .tree = true}), "holds no samples"));
  EXPECT_TRUE(Has(Json({}), "\"rows\": [\n  ]"));
}

}  // namespace
}  // namespace isoprof
