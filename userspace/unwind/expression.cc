#include "unwind/expression.h"

#include <algorithm>
#include <array>

namespace isoprof {
namespace {

// DWARF 5, section 7.7.1.
enum Code : uint8_t {
  kDeref = 0x06,
  kConst1u = 0x08,
  kConsts = 0x11,
  kDup,
  kDrop,
  kOver,
  kPick,
  kSwap,
  kRot,
  kAbs = 0x19,
  kAnd,
  kDiv,
  kMinus,
  kMod,
  kMul,
  kNeg,
  kNot,
  kOr,
  kPlus,
  kPlusUconst,
  kShl,
  kShr,
  kShra,
  kXor,
  kBra,
  kEq,
  kGe,
  kGt,
  kLe,
  kLt,
  kNe,
  kSkip,
  kLit0,
  kLit31 = 0x4f,
  kReg0,
  kReg31 = 0x6f,
  kBreg0,
  kBreg31 = 0x8f,
  kRegx,
  kBregx = 0x92,
  kDerefSize = 0x94,
  kNop = 0x96,
  kCallFrameCfa = 0x9c,
  kStackValue = 0x9f,
};

using Value = std::optional<uint64_t>;

Value Binary(uint8_t code, uint64_t a, uint64_t b) {
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  switch (code) {
    case kAnd:
      return a & b;
    case kOr:
      return a | b;
    case kXor:
      return a ^ b;
    case kPlus:
      return a + b;
    case kMinus:
      return a - b;
    case kMul:
      return a * b;
    case kDiv:
      return b == 0 ? Value() : signed_b == -1 ? 0 - a : static_cast<uint64_t>(signed_a / signed_b);
    case kMod:
      return b == 0 ? Value() : a % b;
    case kShl:
      return b < 64 ? a << b : 0;
    case kShr:
      return b < 64 ? a >> b : 0;
    case kShra:
      return signed_a >> std::min<uint64_t>(b, 63);
    case kEq:
      return a == b;
    case kNe:
      return a != b;
    case kGe:
      return signed_a >= signed_b;
    case kGt:
      return signed_a > signed_b;
    case kLe:
      return signed_a <= signed_b;
    case kLt:
      return signed_a < signed_b;
    default:
      return std::nullopt;
  }
}

// A misuse of the stack sets `failed`, which the caller checks after each step.
struct Evaluation {
  void Push(Value value) {
    failed = failed || !value || depth == values.size();
    if (!failed) values[depth++] = *value;
  }
  uint64_t Pick(uint64_t index) {
    failed = failed || index >= depth;
    return failed ? 0 : values[depth - 1 - index];
  }
  uint64_t Pop() {
    const uint64_t value = Pick(0);
    if (!failed) --depth;
    return value;
  }
  void PushRegister(uint64_t reg, uint64_t offset) {
    const Value value = registers.Get(reg);
    Push(value ? Value(*value + offset) : value);
  }
  // Moves the top entry to below the `count` - 1 entries under it.
  void Rotate(size_t count) {
    Pick(count - 1);
    uint64_t* end = values.data() + depth;
    if (!failed) std::rotate(end - count, end - 1, end);
  }

  void Step(const ExpressionOp& op, size_t& next) {
    if (op.code >= kConst1u && op.code <= kConsts) return Push(op.operand);
    if (op.code >= kLit0 && op.code <= kLit31) return Push(op.code - kLit0);
    if (op.code >= kReg0 && op.code <= kReg31) return PushRegister(op.code - kReg0, 0);
    if (op.code >= kBreg0 && op.code <= kBreg31) return PushRegister(op.code - kBreg0, op.operand);
    switch (op.code) {
      case kRegx:
        return PushRegister(op.operand, 0);
      case kBregx:
        return PushRegister(op.operand, op.operand2);
      case kCallFrameCfa:
        return Push(cfa);
      case kDeref:
        return Push(stack.Load(Pop()));
      case kDerefSize: {
        const Value word = stack.Load(Pop());
        return Push(word && op.operand < 8 ? *word & ((uint64_t{1} << 8 * op.operand) - 1) : word);
      }
      case kDup:
        return Push(Pick(0));
      case kOver:
        return Push(Pick(1));
      case kPick:
        return Push(Pick(op.operand));
      case kDrop:
        Pop();
        return;
      case kSwap:
        return Rotate(2);
      case kRot:
        return Rotate(3);
      case kAbs: {
        const uint64_t value = Pop();
        return Push(value >> 63 ? 0 - value : value);
      }
      case kNeg:
        return Push(0 - Pop());
      case kNot:
        return Push(~Pop());
      case kPlusUconst:
        return Push(Pop() + op.operand);
      case kBra:
        if (Pop() != 0) next = op.operand;
        return;
      case kSkip:
        next = op.operand;
        return;
      case kNop:
      case kStackValue:
        return;
      default: {
        const uint64_t b = Pop();
        return Push(Binary(op.code, Pop(), b));
      }
    }
  }

  const Registers& registers;
  const StackCopy& stack;
  Value cfa;
  std::array<uint64_t, 32> values{};
  size_t depth = 0;
  bool failed = false;
};

}  // namespace

std::optional<uint64_t> Evaluate(const Expression& expression, const Registers& registers,
                                 const StackCopy& stack, std::optional<uint64_t> cfa) {
  constexpr int kMaxSteps = 256;
  Evaluation evaluation{registers, stack, cfa};
  size_t next = 0;
  for (int steps = 0; next < expression.size(); ++steps) {
    const ExpressionOp& op = expression[next++];
    evaluation.Step(op, next);
    if (evaluation.failed || steps == kMaxSteps) return std::nullopt;
  }
  const uint64_t result = evaluation.Pop();
  return evaluation.failed ? Value() : result;
}

}  // namespace isoprof
