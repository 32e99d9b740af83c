// A VM that says once where its frames lie.
#include <algorithm>

#include "tests/contract/support.h"

namespace contract {
namespace {

using testing::HasSubstr;

struct ToyFunction {
  const char* name;
  const char* file;
  uint32_t first_line;
  uint32_t length;
  const uint32_t* code;
  const uint32_t* lines;
};
struct ToyFrame {
  const ToyFrame* caller;
  const ToyFunction* function;
  const uint32_t* pc;
};
struct ToyFiber {
  const ToyFrame* newest;
  const ToyFiber* resumer;
};

constexpr uint32_t kCode[3] = {};
constexpr uint32_t kLines[3] = {11, 12, 14};
constexpr ToyFunction kOuter{"outer", "app.toy", 10, 3, kCode, kLines};
constexpr ToyFunction kInner{"inner", "lib.toy", 10, 3, kCode, kLines};
constexpr ToyFunction kResumed{"resumed", "lib.toy", 10, 3, kCode, kLines};

isoprof_frame_layout ToyLayout() {
  return {.size = sizeof(isoprof_frame_layout),
          .resumer = ISOPROF_FIELD(8, offsetof(ToyFiber, resumer)),
          .newest_frame = ISOPROF_FIELD(8, offsetof(ToyFiber, newest)),
          .caller = ISOPROF_FIELD(8, offsetof(ToyFrame, caller)),
          .function = ISOPROF_FIELD(8, offsetof(ToyFrame, function)),
          .pc = ISOPROF_FIELD(8, offsetof(ToyFrame, pc)),
          .name = ISOPROF_FIELD(8, offsetof(ToyFunction, name)),
          .file = ISOPROF_FIELD(8, offsetof(ToyFunction, file)),
          .first_line = ISOPROF_FIELD(4, offsetof(ToyFunction, first_line)),
          .code = ISOPROF_FIELD(8, offsetof(ToyFunction, code)),
          .instruction_count = ISOPROF_FIELD(4, offsetof(ToyFunction, length)),
          .lines = ISOPROF_FIELD(8, offsetof(ToyFunction, lines)),
          .instruction_size = sizeof(uint32_t),
          .loop = RunLoop};
}

isoprof_status InitWith(const isoprof_frame_layout& layout) {
  const isoprof_options options{.size = sizeof options, .frame_layout = &layout};
  const isoprof_status status = isoprof_init(&options);
  if (status == ISOPROF_OK) isoprof_shutdown();
  return status;
}

class DescribedFrames : public Contract {
 protected:
  void SetUp() override {
    Contract::SetUp();
    EXPECT_OK(InitWith(ToyLayout()));
    EXPECT_OK(isoprof_thread_register("main"));
  }
  void TearDown() override {
    isoprof_set_frame_root(nullptr);
    Contract::TearDown();
  }

  static void RunIn(const void* fiber, const char* tag) {
    isoprof_set_frame_root(fiber);
    isoprof_set_vm_tag(isoprof_intern(tag));
    RunLoop();
    isoprof_set_vm_tag(0);
  }

  // For each tag, what stands between WorkA and RunLoop in its samples.
  static std::map<std::string, NameSet> ScriptStacks() {
    std::map<std::string, NameSet> stacks;
    for (const Sample& sample : In("WorkA")) {
      EXPECT_EQ(sample.Count("main"), 1U);
      auto frame = std::ranges::find(sample.frames, "WorkA", &Frame::function) + 1;
      std::string text;
      for (; frame != sample.frames.end() && frame->function != "RunLoop"; ++frame)
        text += frame->function + " " + frame->file + ":" + std::to_string(frame->line) + ";";
      stacks[sample.vm_tag].insert(text);
    }
    return stacks;
  }

  const ToyFrame outer_{nullptr, &kOuter, kCode + 1};
  const ToyFrame inner_{&outer_, &kInner, kCode + 2};
  const ToyFiber fiber_{&inner_, nullptr};
};

TEST_F(DescribedFrames, StandInTheLoopWithTheirLinesAndFollowTheFiber) {
  const ToyFrame resumed{nullptr, &kResumed, kCode};
  const ToyFiber second{&resumed, &fiber_};
  START();
  UntilSampled(150 * kMs, [&] {
    RunIn(&fiber_, "first");
    RunIn(&second, "second");
    WorkB(1);
    RunIn(nullptr, "none");
  });
  const std::string first = "inner lib.toy:14;outer app.toy:12;";
  EXPECT_EQ(ScriptStacks(),
            (std::map<std::string, NameSet>{{"first", {first}},
                                            {"second", {"resumed lib.toy:11;" + first}},
                                            {"none", {"[unknown] :0;"}}}));
  EXPECT_FALSE(In("WorkB").empty());
  EXPECT_THAT(In("outer", In("WorkB")), testing::IsEmpty()) << "it is in no call of the loop";
}

TEST_F(DescribedFrames, BadPointersCostOnlyTheirOwnFrames) {
  const auto* const wild = reinterpret_cast<const char*>(0x1000);
  const ToyFunction nameless{wild, wild, 1, 3, kCode, reinterpret_cast<const uint32_t*>(wild)};
  const ToyFrame frames[] = {{&outer_, reinterpret_cast<const ToyFunction*>(wild), kCode},
                             {&outer_, &nameless, kCode},
                             {reinterpret_cast<const ToyFrame*>(wild), &kResumed, kCode},
                             {frames + 3, &kResumed, kCode}};
  ToyFiber bad{};
  START(.period_us = 2000);
  UntilSampled(300 * kMs, [&] {
    RunIn(wild, "bad");
    for (const ToyFrame& frame : frames) {
      bad = {&frame, &frame == frames ? &bad : nullptr};
      RunIn(&bad, "bad");
    }
    RunIn(&fiber_, "good");
  });
  std::map<std::string, NameSet> stacks = ScriptStacks();
  EXPECT_THAT(stacks["good"], testing::ElementsAre("inner lib.toy:14;outer app.toy:12;"));
  EXPECT_THAT(stacks["bad"], testing::Each(testing::Not(HasSubstr("inner"))));
  EXPECT_THAT(stacks["bad"], testing::Contains(HasSubstr("[unknown]")));
}

TEST_F(DescribedFrames, AWrongLayoutOrASecondOneIsRefusedWithTheReason) {
  isoprof_frame_layout layout = ToyLayout();
  layout.newest_frame = {};
  EXPECT_EQ(InitWith(layout), ISOPROF_ERROR_ARGUMENT);
  EXPECT_THAT(isoprof_last_error(), HasSubstr("takes newest_frame and caller"));
  layout = ToyLayout();
  layout.name.bytes = 3;
  EXPECT_EQ(InitWith(layout), ISOPROF_ERROR_ARGUMENT);
  layout = ToyLayout();
  layout.resumer = {};
  EXPECT_EQ(InitWith(layout), ISOPROF_ERROR_STATE);
  EXPECT_THAT(isoprof_last_error(), HasSubstr("can have only one"));
}

}  // namespace
}  // namespace contract
