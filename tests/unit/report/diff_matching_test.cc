// Which rows of two recordings are the same.
#include "tests/unit/report/diff_fixture.h"

namespace isoprof {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST_F(DiffTest, FunctionsAreMatchedAcrossBuilds) {
  const auto fill = [](ProfileBuilder& run, const std::string& version, FrameKind tier,
                       uint32_t at) {
    const ModuleId app = run.AddModule("/" + version + "/app-" + version, "a" + version);
    const ModuleId library = run.AddModule("/" + version + "/libz.so." + version, "b" + version);
    const ModuleId libc = run.AddModule("/lib/libc.so.6", "c");
    AddCode(run, {.module = app, .address = at}, {run.String("init")}, 600);
    AddCode(run, {.module = library, .address = at}, {run.String("init")}, 500);
    AddCode(run, {.module = library, .address = at + 1}, {}, 200);
    AddCode(run, {.module = library, .address = at + 2}, {}, 200);
    AddCode(run, {.module = libc, .address = 16}, {}, 300);
    AddCode(run, {.kind = tier}, {run.String("init"), run.String(version + "/a.js"), at, at}, 200);
  };
  fill(before_, "1", FrameKind::kInterpreted, 100);
  fill(after_, "2", FrameKind::kJit, 200);
  std::vector<std::string> rows;
  for (const DiffRow& row : Compare().functions) {
    rows.push_back(row.label + " in " + row.place);
    EXPECT_EQ(row.before.self, row.after.self) << rows.back();
  }
  EXPECT_THAT(rows, ElementsAre("init in app-2", "init in libz.so", "[no symbol] in libz.so",
                                "libc.so.6+0x10 in libc.so", "init in a.js"));
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("builds of libz.so differ")));
  EXPECT_THAT(diff_.row_of_before, ElementsAre(kNoDiffRow, 0, 1, 2, 2, 3, 4));
}

TEST_F(DiffTest, CodeWithoutSymbolsIsMatchedOnlyWithItsOwnProgram) {
  const auto add = [](ProfileBuilder& run, const char* path, const char* build, int ms) {
    AddCode(run, {.module = run.AddModule(path, build), .address = 16}, {}, ms);
  };
  add(before_, "/gzip", "1", 100);
  add(after_, "/xz", "2", 200);
  add(before_, "/copy", "3", 300);
  add(after_, "/saved", "3", 301);
  add(before_, "/app-old", "4", 400);
  add(after_, "/app", "5", 401);
  std::set<std::tuple<std::string, int64_t, int64_t>> rows;
  for (const DiffRow& row : Compare().functions)
    rows.emplace(row.label, row.before.self / 1'000'000, row.after.self / 1'000'000);
  EXPECT_EQ(rows, (decltype(rows){{"gzip+0x10", 100, 0},
                                  {"xz+0x10", 0, 200},
                                  {"saved+0x10", 300, 301},
                                  {"[no symbol]", 400, 401}}));
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("builds of app differ")));
}

TEST_F(DiffTest, IsolatesAreMatchedByName) {
  AddTimes(before_, {{"run", 2000}}, before_.AddIsolate("page", 10));
  AddTimes(before_, {{"run", 2000}}, before_.AddIsolate("worker on thread 11", 10));
  AddTimes(after_, {{"run", 2000}}, after_.AddIsolate("worker on thread 21", 20));
  AddTimes(after_, {{"run", 1300}}, after_.AddIsolate("page", 20));
  AddTimes(after_, {{"run", 1300}}, after_.AddIsolate("page", 30));
  EXPECT_THAT(Flagged(Compare().groups), ElementsAre("page slower"));
  EXPECT_EQ(diff_.groups.size(), 2U);
}

TEST_F(DiffTest, KernelTimeIsTheCallersWhenOneBackendCannotSeeIt) {
  after_.info.backend = "fallback";
  AddTime(before_, before_.AddStack({"main", "read", "vfs_read_[k]", "copy_[k]"}), 1000);
  EXPECT_THAT(Flagged(Compare({}, {{"read", 1000}}).functions), IsEmpty());
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("backends differ")));
}

TEST_F(DiffTest, NamesakesAreMatchedWhenEveryLineHasShifted) {
  const auto add = [](ProfileBuilder& run, uint32_t line, uint32_t column, int ms) {
    AddCode(run, {.kind = FrameKind::kJit},
            {run.String("(anonymous)"), run.String("/app/a.js"), line, line, column}, ms);
  };
  add(before_, 10, 5, 100);
  add(before_, 10, 40, 200);
  add(before_, 20, 5, 300);
  add(before_, 30, 5, 400);
  // Each has moved by ten lines, onto the place of another, and a new one comes first.
  add(after_, 2, 9, 7);
  add(after_, 20, 5, 100);
  add(after_, 20, 40, 200);
  add(after_, 30, 5, 900);
  add(after_, 40, 5, 400);
  std::map<std::string, std::pair<int64_t, int64_t>> rows;
  for (const DiffRow& row : Compare().functions)
    rows[row.label] = {row.before.self / 1'000'000, row.after.self / 1'000'000};
  EXPECT_EQ(rows, (decltype(rows){{"(anonymous) (a.js:2)", {0, 7}},
                                  {"(anonymous) (a.js:20:5)", {100, 100}},
                                  {"(anonymous) (a.js:20:40)", {200, 200}},
                                  {"(anonymous) (a.js:30)", {300, 900}},
                                  {"(anonymous) (a.js:40)", {400, 400}}}));
}

TEST_F(DiffTest, OverloadsAreMatchedByTheirSignatures) {
  const auto add = [](ProfileBuilder& run, const char* signature, uint32_t line, int ms) {
    AddCode(run, {.has_symbol = true},
            {run.String("Add"), run.String("a.cc"), line, line, 0, 0, run.String(signature)}, ms);
  };
  add(before_, "Add(int)", 1, 500);
  add(before_, "Add(double)", 9, 100);
  add(after_, "Add(double)", 1, 100);
  add(after_, "Add(int)", 9, 1500);
  EXPECT_THAT(Flagged(Compare().functions), ElementsAre("Add(int) slower"));
}

}  // namespace
}  // namespace isoprof
