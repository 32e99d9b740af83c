// One function is one row, two are two, and script frames stand in their place, in every output.
#include <gmock/gmock.h>

#include "report/report.h"
#include "tests/support/profile_builder.h"
#include "tests/unit/export/exported.h"

namespace isoprof {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Functions : public testing::Test {
 protected:
  StringId S(std::string_view text) { return builder_.String(text); }
  LocationId At(FrameKind kind, std::vector<Frame> frames) {
    return builder_.AddLocation({.kind = kind, .has_symbol = true}, std::move(frames));
  }
  void Add(std::initializer_list<LocationId> calls, int64_t ms) {
    StackId stack = 0;
    for (const LocationId location : calls) stack = builder_.AddStack(stack, location);
    builder_.AddSample({}, ms * 1'000'000).stack = stack;
  }

  std::string Folded() const { return ExportOf(builder_, Format::kFolded).bytes; }
  std::string Json(GroupBy by = GroupBy::kFunction) const {
    return *JsonReport(*Profile::Load(builder_), {by});
  }

  ProfileBuilder builder_;
};

TEST_F(Functions, NamesakesGetTheShortestSuffixThatTellsThemApart) {
  const auto script = [&](const char* name, uint32_t line, uint32_t column) {
    return At(FrameKind::kJit, {{S(name), S("/app/a.js"), line, line, column}});
  };
  const auto overload = [&](const char* signature) {
    return At(FrameKind::kNative, {{S("Add"), S("a.cc"), 5, 5, 0, 0, S(signature)}});
  };
  Add({script("(anonymous)", 2, 7)}, 1);
  Add({script("(anonymous)", 3, 7)}, 2);
  Add({script("(anonymous)", 3, 40)}, 3);
  Add({script("alone", 9, 1)}, 4);
  Add({overload("Add(int)")}, 5);
  Add({overload("Add(double)")}, 6);
  EXPECT_EQ(Folded(),
            "(anonymous) (a.js:2) 1000\n(anonymous) (a.js:3:7) 2000\n(anonymous) (a.js:3:40) 3000\n"
            "alone 4000\nAdd(int) 5000\nAdd(double) 6000\n");
  for (const std::string& bytes :
       {ExportOf(builder_, Format::kChrome).bytes, ExportOf(builder_, Format::kPerfetto).bytes,
        Gunzip(ExportOf(builder_, Format::kPprof).bytes),
        *TextReport(*Profile::Load(builder_), {}, 0)}) {
    EXPECT_THAT(bytes, AllOf(HasSubstr("Add(int)"), HasSubstr("Add(double)"),
                             HasSubstr("(anonymous) (a.js:3:40)")));
  }
  EXPECT_THAT(Json(), AllOf(HasSubstr(R"j("signature": "Add(int)")j"), HasSubstr(R"("column": 40)"),
                            testing::Not(HasSubstr(R"("name": "Add()"))));
}

TEST_F(Functions, ThatShareALineKeepTheirOwnTime) {
  Add({At(FrameKind::kJit, {{S("cold"), S("a.js"), 1, 1, 1}})}, 1);
  Add({At(FrameKind::kJit, {{S("hot"), S("a.js"), 1, 1, 30}})}, 9);
  const Profile profile = std::move(*Profile::Load(builder_));
  const auto rows = Summarize(profile, GroupBy::kLine);
  ASSERT_EQ(rows->size(), 2U);
  EXPECT_EQ((*rows)[0].code.function, "hot");
  EXPECT_EQ((*rows)[0].cost.self, 9'000'000);
}

TEST_F(Functions, OneWithLinesInSeveralFilesIsOne) {
  Add({At(FrameKind::kNative, {{S("Eval"), S("eval.c"), 710, 700}})}, 1);
  Add({At(FrameKind::kNative, {{S("Eval"), S("cases.h"), 12, 700, 0, S("eval.c")}})}, 2);
  EXPECT_EQ(Folded(), "Eval 3000\n");
  EXPECT_THAT(Json(GroupBy::kLine), AllOf(HasSubstr("cases.h:12"), HasSubstr("eval.c:710")));
}

TEST_F(Functions, InlinedIntoAnInterpretersLoopAreCalleesOfItsScripts) {
  const LocationId loop = At(FrameKind::kNative, {{S("op_add")}, {S("dispatch")}, {S("interp")}});
  const LocationId outer = At(FrameKind::kInterpreted, {{S("outer")}});
  const LocationId inner = At(FrameKind::kInterpreted, {{S("inner")}});
  Add({loop, outer, inner}, 1);
  Add({loop, outer, builder_.Function("malloc")}, 2);
  Add({loop}, 3);
  EXPECT_EQ(Folded(),
            "interp;outer;inner;dispatch;op_add 1000\ninterp;outer;dispatch;op_add;malloc 2000\n"
            "interp;dispatch;op_add 3000\n");
  EXPECT_EQ(Profile::Load(builder_)->totals().frames.frames, 7U);
}

TEST_F(Functions, ThatAreInlinedAndPushScriptFramesAreTheirCallers) {
  const Frame interp{.function = S("interp"), .pushes_frames = true};
  const LocationId script = At(FrameKind::kInterpreted, {{S("script")}});
  Add({At(FrameKind::kNative, {{S("op_add")}, interp, {S("main")}}), script}, 1);
  Add({At(FrameKind::kNative, {interp, {S("main")}}), script}, 2);
  EXPECT_EQ(Folded(), "main;interp;script 2000\nmain;interp;script;op_add 1000\n");
}

}  // namespace
}  // namespace isoprof
