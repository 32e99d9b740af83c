#include "runtimes/code_logs/unwind_record.h"

#include <algorithm>
#include <utility>

#include "model/arch.h"
#include "symbols/dwarf/cursor.h"

namespace isoprof {
namespace {

constexpr size_t kMostRules = 256;

// The values of DW_CFA_*. The first three hold an operand in their low six bits.
enum CfaOperation : uint8_t {
  kCfaAdvance = 0x40,
  kCfaOffset = 0x80,
  kCfaRestore = 0xc0,
  kCfaNop = 0x00,
  kCfaAdvance1 = 0x02,
  kCfaAdvance2 = 0x03,
  kCfaAdvance4 = 0x04,
  kCfaOffsetExtended = 0x05,
  kCfaRestoreExtended = 0x06,
  kCfaSameValue = 0x08,
  kCfaRemember = 0x0a,
  kCfaRecall = 0x0b,
  kCfaDefine = 0x0c,
  kCfaDefineRegister = 0x0d,
  kCfaDefineOffset = 0x0e,
  kCfaOffsetSigned = 0x11,
  kCfaToggleSigning = 0x2d,
};

class CfaProgram {
 public:
  // Reads the entry that all functions share. `cursor` stands after its id.
  bool Begin(DwarfCursor cursor) {
    cursor.Byte();  // the version
    const std::string_view augmentation = cursor.Text();
    code_step_ = cursor.Unsigned();
    data_step_ = static_cast<uint64_t>(cursor.Signed());
    now_.rule.return_address = TakeRegister(cursor);
    // Addresses must be relative and of four bytes, as perf wants them.
    if (augmentation != "zR" || cursor.Unsigned() != 1 || (cursor.Byte() & 7) != 3) return false;
    if (!Run(cursor)) return false;
    first_ = now_.rule;
    return true;
  }

  bool Run(DwarfCursor cursor) {
    while (!cursor.AtEnd() && rules_.size() + remembered_.size() < kMostRules) Step(cursor);
    return cursor.ok() && cursor.AtEnd();
  }

  std::vector<CodeRule> Finish() {
    Advance(1);
    return std::move(rules_);
  }

 private:
  static uint8_t TakeRegister(DwarfCursor& cursor) {
    return static_cast<uint8_t>(std::min<uint64_t>(cursor.Unsigned(), kRegisterCount));
  }

  void Advance(uint64_t steps) {
    rules_.push_back(now_);
    now_.offset += static_cast<uint32_t>(steps * code_step_);
  }

  void Forget(uint8_t reg) {
    std::erase_if(now_.rule.registers, [&](const RegisterRule& saved) { return saved.reg == reg; });
  }

  void Save(uint8_t reg, uint64_t steps) {
    Forget(reg);
    if (reg < kRegisterCount)
      now_.rule.registers.push_back(
          {.reg = reg, .offset = static_cast<int32_t>(steps * data_step_)});
  }

  void Restore(uint8_t reg) {
    Forget(reg);
    for (const RegisterRule& saved : first_.registers) {
      if (saved.reg == reg) now_.rule.registers.push_back(saved);
    }
  }

  void Step(DwarfCursor& cursor) {
    FrameRule& rule = now_.rule;
    const uint8_t byte = cursor.Byte();
    const uint8_t low = byte & 0x3f;
    switch (byte == low ? byte : byte - low) {
      case kCfaAdvance:
        return Advance(low);
      case kCfaAdvance1:
      case kCfaAdvance2:
      case kCfaAdvance4:
        return Advance(cursor.Fixed(1U << (byte - kCfaAdvance1)));
      case kCfaOffset:
        return Save(low, cursor.Unsigned());
      case kCfaOffsetExtended:
      case kCfaOffsetSigned: {
        const uint8_t reg = TakeRegister(cursor);
        return Save(reg, byte == kCfaOffsetSigned ? cursor.Signed() : cursor.Unsigned());
      }
      case kCfaRestore:
        return Restore(low);
      case kCfaRestoreExtended:
        return Restore(TakeRegister(cursor));
      case kCfaSameValue:
        return Forget(TakeRegister(cursor));
      case kCfaRemember:
        return remembered_.push_back(rule);
      case kCfaRecall:
        if (remembered_.empty()) return cursor.Fail();
        rule = std::move(remembered_.back());
        return remembered_.pop_back();
      case kCfaDefine:
      case kCfaDefineRegister:
      case kCfaDefineOffset:
        if (byte != kCfaDefineOffset) rule.cfa_register = TakeRegister(cursor);
        if (byte != kCfaDefineRegister) rule.cfa_offset = static_cast<int32_t>(cursor.Unsigned());
        return;
      case kCfaNop:
      case kCfaToggleSigning:
        return;
      default:
        return cursor.Fail();
    }
  }

  uint64_t code_step_ = 0;
  uint64_t data_step_ = 0;
  CodeRule now_;
  FrameRule first_;
  std::vector<FrameRule> remembered_;
  std::vector<CodeRule> rules_;
};

}  // namespace

const FrameRule* RuleAtOffset(const std::vector<CodeRule>& rules, uint64_t offset) {
  const auto after =
      std::ranges::find_if(rules, [&](const auto& row) { return row.offset > offset; });
  return after == rules.begin() ? nullptr : &after[-1].rule;
}

std::vector<CodeRule> ReadUnwindRecord(std::string_view table) {
  CfaProgram program;
  DwarfCursor common(table, 0);
  common.EnterUnit();
  if (common.Fixed(4) != 0 || !program.Begin(common)) return {};
  DwarfCursor function(table, common.end());
  function.EnterUnit();
  function.Skip(12);  // the way back to the common entry, and the code's address and size
  function.Skip(function.Unsigned());
  const bool is_last = DwarfCursor(table, function.end()).Fixed(4) == 0;
  return is_last && program.Run(function) ? program.Finish() : std::vector<CodeRule>();
}

}  // namespace isoprof
