// Captures with the rules of their code, and unwind expressions by themselves.
#include <array>

#include "tests/fuzz/target.h"
#include "unwind/expression.h"
#include "unwind/unwinder.h"

namespace isoprof::fuzz {
namespace {

struct PlainOp {
  uint8_t code;
  int8_t operand;
};

struct PlainSave {
  uint8_t reg, kind;
  int16_t offset;
  PlainOp op;
};

enum RuleFlags : uint8_t { kHasRule = 1, kOutermost = 2, kSignalFrame = 4, kHasExpression = 8 };

struct PlainRule {
  int32_t cfa_offset;
  uint8_t flags, cfa_register, return_address, save_count;
  PlainOp cfa_ops[3];
  PlainSave saves[3];
};

ExpressionOp OpOf(PlainOp op) { return {op.code, static_cast<uint64_t>(op.operand)}; }

// The function at N << 8 has rule N - 1.
using PlainRules = std::array<PlainRule, 4>;

class InputCode final : public CodeMap {
 public:
  InputCode(const PlainRules& plain, Arch arch) : arch_(arch) {
    for (const PlainRule& from : plain) {
      if (!(from.flags & kHasRule)) {
        rules_.emplace_back();
        continue;
      }
      FrameRule rule{.cfa_register = from.cfa_register,
                     .cfa_offset = from.cfa_offset,
                     .return_address = from.return_address,
                     .outermost = (from.flags & kOutermost) != 0,
                     .signal_frame = (from.flags & kSignalFrame) != 0};
      for (const PlainOp op : std::span(from.cfa_ops, from.flags & kHasExpression ? 3 : 0))
        rule.cfa_expression.push_back(OpOf(op));
      for (const PlainSave& save : std::span(from.saves, from.save_count % 4)) {
        rule.registers.push_back({save.reg,
                                  static_cast<RegisterRule::Kind>(save.kind % 3),
                                  save.offset,
                                  {OpOf(save.op)}});
      }
      rules_.emplace_back(std::move(rule));
    }
  }

  bool IsCode(uint64_t address) const { return (address >> 8) - 1 < rules_.size(); }
  std::optional<uint64_t> FunctionStart(uint64_t address) override { return address >> 8 << 8; }
  bool IsInsideGeneratedFunction(uint64_t address) override { return address >> 8 == 3; }

 private:
  CodeSite Resolve(uint64_t address) override {
    if (!IsCode(address)) return {};
    const std::optional<FrameRule>& rule = rules_[(address >> 8) - 1];
    return CodeSite::Of(rule ? &*rule : nullptr, arch_);
  }

  Arch arch_;
  std::vector<std::optional<FrameRule>> rules_;
};

void RunCapture(std::string_view input) {
  const auto rules = Take<PlainRules>(input);
  const std::vector<char> aligned(input.begin(), input.end());
  const std::optional<Capture> capture = Capture::Parse(aligned);
  if (!capture) return;
  for (const auto part : {std::as_bytes(capture->stack), std::as_bytes(capture->kernel_frames),
                          std::as_bytes(capture->interpreter_frames)}) {
    Expect(part.data() + part.size() <= std::as_bytes(std::span(aligned)).data() + aligned.size(),
           "a capture's parts lie in it");
  }
  InputCode code(rules, capture->arch());
  std::vector<UnwoundFrame> room(32);
  for (const UnwoundFrame& frame : Unwind(*capture, code, room).frames)
    Expect(code.IsCode(frame.address), "every frame lies in code");
}

// A leaf with a rule, two functions with frame pointers, and the root.
Seeds CaptureSeeds() {
  constexpr uint64_t kSp = 0x7000;
  Seeds seeds;
  for (const Arch arch : {Arch::kX86_64, Arch::kArm64, Arch::kRiscv64}) {
    const auto [sp, fp, link] = RegistersOf(arch);
    const PlainRules rules = {{{16, kHasRule, sp, link, 2, {}, {{link, 0, -8}, {fp, 0, -16}}},
                               {16,
                                kHasRule | kHasExpression,
                                fp,
                                link,
                                2,
                                {{0x92, static_cast<int8_t>(fp)}, {0x40}, {0x22}},
                                {{link, 0, -8}, {fp, 0, -16}}},
                               {},
                               {0, kHasRule | kOutermost}}};
    // As large as a signal's frame.
    const uint64_t words[80] = {kSp + 16, 0x210, kSp + 32, 0x310, 0, 0x410};
    isoprof_capture capture{.arch = static_cast<uint8_t>(arch),
                            .stack_address = kSp,
                            .stack_offset = sizeof capture,
                            .stack_size = sizeof words};
    capture.registers[sp] = capture.registers[fp] = kSp;
    for (const uint64_t pc : {0x110, 0x310}) {
      capture.pc = pc;
      seeds.push_back(BytesOf(rules, capture, words));
    }
  }
  return seeds;
}

// An operand is one signed byte or, after this one, eight.
constexpr int8_t kWideOperand = INT8_MIN;

void RunExpression(std::string_view input) {
  const auto take_operand = [&] {
    const auto narrow = Take<int8_t>(input);
    return narrow == kWideOperand ? Take<uint64_t>(input) : static_cast<uint64_t>(narrow);
  };
  Expression expression;
  while (!input.empty())
    expression.push_back({Take<uint8_t>(input), take_operand(), take_operand()});
  Registers registers;
  for (unsigned reg = 0; reg < kRegisterCount; reg += 2) registers.Set(reg, reg);
  const std::vector<char> bytes(64, '\x80');
  const StackCopy stack(8, bytes);
  const std::optional<uint64_t> without_cfa = Evaluate(expression, registers, stack, std::nullopt);
  const std::optional<uint64_t> with_cfa = Evaluate(expression, registers, stack, 16);
  Expect(!without_cfa || without_cfa == with_cfa, "a result does not rest on what is unknown");
}

// breg6 8; deref; lit3; shl
Seeds ExpressionSeeds() { return {std::string("\x76\x08\0\x06\0\0\x33\0\0\x24\0\0", 12)}; }

}  // namespace

const Target kCapture{"capture", RunCapture, CaptureSeeds};
const Target kExpression{"expression", RunExpression, ExpressionSeeds};

}  // namespace isoprof::fuzz
