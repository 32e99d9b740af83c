// The unwinder on made-up stacks, so that each CPU's rules are tested on any host.
#include <gtest/gtest.h>

#include <map>

#include "unwind/expression.h"
#include "unwind/unwinder.h"

namespace isoprof {
namespace {

using Kind = RegisterRule::Kind;
using Addresses = std::vector<uint64_t>;

constexpr uint64_t kSp = 0x7000;

// Code lies in [0x100, 0x1000), in functions of 0x100 bytes. The one at 0x900 is the root.
class Unwinding : public testing::Test, public CodeMap {
 protected:
  void Begin(Arch arch, uint64_t pc, uint64_t fp, Addresses words) {
    capture.header.arch = static_cast<uint8_t>(arch);
    capture.header.pc = pc;
    capture.header.registers[RegistersOf(arch).sp] = capture.header.stack_address = kSp;
    capture.header.registers[RegistersOf(arch).fp] = fp;
    stack = std::move(words);
    capture.stack = {reinterpret_cast<const char*>(stack.data()), stack.size() * 8};
    rules[0x900].outermost = true;
  }

  // The functions of the frames.
  Addresses Walk(size_t limit = 16) {
    std::vector<UnwoundFrame> room(limit);
    const Unwound unwound = Unwind(capture, *this, room);
    end = unwound.end;
    Addresses functions;
    for (const UnwoundFrame& frame : unwound.frames) functions.push_back(frame.address & ~0xffULL);
    return functions;
  }

  static FrameRule X86(uint8_t cfa_register, int32_t offset, std::vector<RegisterRule> saved = {}) {
    saved.push_back({16, Kind::kSavedAtOffset, -8});
    return {.cfa_register = cfa_register,
            .cfa_offset = offset,
            .registers = saved,
            .return_address = 16};
  }

  std::optional<uint64_t> FunctionStart(uint64_t address) override { return address & ~0xffULL; }
  CodeSite Resolve(uint64_t address) override {
    if (address < 0x100 || address >= 0x1000) return {};
    const auto rule = rules.find(address & ~0xffULL);
    return CodeSite::Of(rule == rules.end() ? nullptr : &rule->second, capture.arch());
  }

  Capture capture{};
  Addresses stack;
  std::map<uint64_t, FrameRule> rules;
  UnwindEnd end{};
};

TEST_F(Unwinding, FollowsRulesWithJunkInTheFrameRegister) {
  Begin(Arch::kX86_64, 0x110, 0xdead, {0, 0x210, 0x910});
  rules[0x100] = X86(7, 16);
  rules[0x200] = X86(7, 8);
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x900}));
  EXPECT_EQ(end, UnwindEnd::kRoot);
  EXPECT_EQ(Walk(3).size(), 3U);
  EXPECT_EQ(end, UnwindEnd::kRoot);
  EXPECT_EQ(Walk(2), (Addresses{0x100, 0x200}));
  EXPECT_EQ(end, UnwindEnd::kDepthLimit);
}

TEST_F(Unwinding, ACallAtTheEndOfAFunctionBelongsToIt) {
  Begin(Arch::kX86_64, 0x110, 0, {0x300, 0x910});
  rules[0x100] = rules[0x200] = X86(7, 8);
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x900}));
}

TEST_F(Unwinding, RestoresACalleeSavedRegisterThatALaterRuleNeeds) {
  Begin(Arch::kX86_64, 0x110, 0, {kSp + 24, 0x210, 0, 0x910});
  rules[0x100] = X86(7, 16, {{3, Kind::kSavedAtOffset, -16}});
  rules[0x200] = X86(3, 8);
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x900}));
  EXPECT_EQ(end, UnwindEnd::kRoot);
}

TEST_F(Unwinding, ASignalFrameGivesTheInterruptedInstructionItself) {
  Begin(Arch::kX86_64, 0x110, 0, {kSp + 16, 0x300, 0x910});
  rules[0x100] = {.cfa_expression = {{0x77, 0}, {0x06}},
                  .registers = {{16, Kind::kSavedAtExpression, 0, {{0x77, 8}}}},
                  .return_address = 16,
                  .signal_frame = true};
  rules[0x300] = X86(7, 8);
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x300, 0x900}));
}

TEST_F(Unwinding, StopsRatherThanInvents) {
  Begin(Arch::kX86_64, 0x110, 0xdead, {0x5555, 0x210});
  EXPECT_EQ(Walk(), Addresses{0x100});
  EXPECT_EQ(end, UnwindEnd::kNoRule);

  rules[0x100] = X86(7, 8);
  DropSites();
  EXPECT_EQ(Walk(), Addresses{0x100});
  EXPECT_EQ(end, UnwindEnd::kNotCode);

  rules[0x100] = X86(7, 64);
  DropSites();
  capture.header.flags = ISOPROF_CAPTURE_SHORTENED;
  EXPECT_EQ(Walk(), Addresses{0x100});
  EXPECT_EQ(end, UnwindEnd::kRingFilling);
}

TEST_F(Unwinding, AFramePointerThatLoopsEnds) {
  Begin(Arch::kX86_64, 0x110, kSp, {kSp, 0x210});
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200}));
  EXPECT_EQ(end, UnwindEnd::kNoRule);
}

TEST_F(Unwinding, AnX86LeafWithoutItsFrameKeepsItsCaller) {
  Begin(Arch::kX86_64, 0x110, kSp + 8, {0x210, 0, 0x910});
  capture.header.code[0] = 0xc3;
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x900}));
}

TEST_F(Unwinding, AnArm64LeafHasItsCallerInTheLinkRegister) {
  constexpr uint64_t kSignature = 0x002a'0000'0000'0000;
  Begin(Arch::kArm64, 0x110, kSp, {0, 0x910 | kSignature});
  capture.header.registers[30] = 0x210 | kSignature;
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x900}));
  // After a call of its own, the link register points into the leaf.
  capture.header.registers[30] = 0x108;
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x900}));
}

TEST_F(Unwinding, Arm64RulesResumeAfterAFrameRecordOfUnknownSize) {
  Begin(Arch::kArm64, 0x110, kSp, {kSp + 32, 0x210, 0x310, 0x310, 0, 0x910});
  capture.header.registers[30] = 0x210;
  rules[0x200] = {.cfa_register = 31,
                  .cfa_offset = 16,
                  .registers = {{29, Kind::kSavedAtOffset, -16}, {30, Kind::kSavedAtOffset, -8}},
                  .return_address = 30};
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x900}));
}

TEST_F(Unwinding, Riscv64KeepsItsRecordBelowTheFramePointer) {
  Begin(Arch::kRiscv64, 0x110, kSp + 16, {0, kSp + 32, 0, 0x910});
  capture.header.registers[1] = 0x210;
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x900}));
}

// The handler at 0x100 returns to 0x200. Its signal interrupted 0x300 before that had a frame.
TEST_F(Unwinding, Arm64FindsTheKernelsSignalFrameWithoutARule) {
  constexpr uint64_t kRecord = 4688 / 8;
  Addresses words(kRecord + 4);
  uint64_t* saved = &words[312 / 8];
  saved[29] = words[kRecord] = 0xdead;
  saved[30] = words[kRecord + 1] = 0x910;
  saved[31] = kSp + 8 * kRecord + 16;
  saved[32] = 0x300;
  words[592 / 8] = 0x210'46508001;
  Begin(Arch::kArm64, 0x110, kSp + 8 * kRecord, words);
  capture.header.registers[30] = 0x204;
  rules[0x100] = rules[0x300] = {.cfa_register = 31, .return_address = 30};
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x300, 0x900}));
  EXPECT_EQ(end, UnwindEnd::kRoot);
  // What an earlier signal left inside a live frame is not believed.
  stack[kRecord] = 0;
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x900}));
}

TEST_F(Unwinding, Riscv64FindsTheKernelsSignalFrameDespiteAnEmptyRule) {
  Addresses words(1088 / 8);
  words[0] = 15;
  uint64_t* saved = &words[304 / 8];
  saved[0] = 0x300;
  saved[1] = 0x910;
  saved[2] = kSp + 1088;
  saved[8] = 0xdead;
  Begin(Arch::kRiscv64, 0x110, 0xdead, words);
  capture.header.registers[1] = 0x204;
  rules[0x100] = rules[0x300] = {.cfa_register = 2, .return_address = 1};
  rules[0x200] = {.cfa_register = 2, .return_address = 1, .signal_frame = true};
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200, 0x300, 0x900}));
  EXPECT_EQ(end, UnwindEnd::kRoot);
  stack[304 / 8 + 8] = 0;
  EXPECT_EQ(Walk(), (Addresses{0x100, 0x200}));
  EXPECT_EQ(end, UnwindEnd::kBadRule);
}

TEST(Expression, ComputesThePltRuleAndRefusesWhatIsMalformed) {
  Registers registers;
  registers.Set(7, 1000);
  const StackCopy stack(0, {});
  // rsp + 8 + ((rip & 15) >= 11) << 3
  const Expression plt = {{0x77, 8}, {0x80, 0}, {0x3f}, {0x1a}, {0x3b},
                          {0x2a},    {0x33},    {0x24}, {0x22}};
  EXPECT_EQ(Evaluate(plt, registers, stack, {}), std::nullopt);
  registers.Set(16, 0x26);
  EXPECT_EQ(Evaluate(plt, registers, stack, {}), 1008U);
  registers.Set(16, 0x2b);
  EXPECT_EQ(Evaluate(plt, registers, stack, {}), 1016U);

  const Expression endless = {{0x2f, 0}};
  const Expression by_zero = {{0x31}, {0x30}, {0x1b}};
  const Expression underflow = {{0x22}};
  const Expression stray_read = {{0x30}, {0x06}};
  for (const Expression& bad : {endless, by_zero, underflow, stray_read, Expression(33, {0x30})}) {
    EXPECT_EQ(Evaluate(bad, registers, stack, {}), std::nullopt);
  }
}

}  // namespace
}  // namespace isoprof
