// How to get from a frame to its caller at one instruction, whatever table it was read from.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace isoprof {

// One decoded operation of a DWARF expression. A branch's operand is the index of its target.
struct ExpressionOp {
  uint8_t code = 0;  // DW_OP_*
  uint64_t operand = 0;
  uint64_t operand2 = 0;
};
// Starts on an empty stack; DW_OP_call_frame_cfa pushes the CFA.
using Expression = std::vector<ExpressionOp>;

// The caller's value of one register. The CFA is the caller's stack pointer.
struct RegisterRule {
  enum class Kind : uint8_t {
    kSavedAtOffset,      // in memory at CFA + offset
    kSavedAtExpression,  // in memory at the address that `expression` gives
    kValueOfExpression,  // what `expression` gives; also serves for "in another register"
  };
  uint8_t reg = 0;  // DWARF number, below kRegisterCount
  Kind kind = Kind::kSavedAtOffset;
  int32_t offset = 0;
  Expression expression;
};

struct FrameRule {
  // CFA = cfa_register + cfa_offset, unless there is a cfa_expression.
  uint8_t cfa_register = 0;
  int32_t cfa_offset = 0;
  Expression cfa_expression;
  // Registers that are not listed are unchanged. After the rules are applied, the register
  // `return_address` holds the caller's pc.
  std::vector<RegisterRule> registers;
  uint8_t return_address = 0;
  bool outermost = false;     // the root of a thread: there is no caller, and the rest is unused
  bool signal_frame = false;  // the caller was interrupted, so its pc is no return address
};

// A module's unwind tables. One thread at a time may use them.
class RuleSource {
 public:
  virtual ~RuleSource() = default;
  // `address` is in the module's own address space. Nothing if no table covers it.
  virtual std::optional<FrameRule> FindRule(uint64_t address) = 0;
  // The same for a thread that must not wait for a file. Returns false if the answer would take a
  // read; FindRule() then gives it, and keeps in memory what serves most other addresses.
  virtual bool FindRuleAtHand(uint64_t address, std::optional<FrameRule>& rule) {
    rule = FindRule(address);
    return true;
  }
};

}  // namespace isoprof
