#include "symbols/elf/frame_rule.h"

#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>
#include <utility>

#include "symbols/elf/elfutils_call.h"
#include "symbols/elf/landing.h"

namespace isoprof {
namespace {

using Ops = std::span<const Dwarf_Op>;

constexpr size_t kMaxOps = 256;

// One bit for each DWARF register.
constexpr uint32_t CalleeSaved(Arch arch) {
  switch (arch) {
    case Arch::kArm64:
      return 0x3ff80000;  // x19 to x29
    case Arch::kRiscv64:
      return 0x0ffc0300;  // s0 to s11
    default:
      return 0x0000f048;  // rbx, rbp, r12 to r15
  }
}

bool FitsOffset(uint64_t value) {
  return static_cast<int64_t>(value) == static_cast<int32_t>(value);
}

std::optional<Expression> Convert(Ops ops) {
  if (ops.size() > kMaxOps) return std::nullopt;
  Expression expression;
  for (const Dwarf_Op& op : ops) {
    expression.push_back({op.atom, op.number, op.number2});
    if (op.atom != DW_OP_skip && op.atom != DW_OP_bra) continue;
    constexpr uint64_t kBranchSize = 3;
    const uint64_t target = op.offset + kBranchSize + static_cast<int16_t>(op.number);
    // The DW_OP_call_frame_cfa that libdw puts in front has no bytes, so it is no target.
    const auto found = std::find_if(ops.begin(), ops.end(), [&](const Dwarf_Op& other) {
      return other.offset == target && other.atom != DW_OP_call_frame_cfa;
    });
    if (found == ops.end() &&
        static_cast<int64_t>(target) <= static_cast<int64_t>(ops.back().offset)) {
      return std::nullopt;
    }
    expression.back().operand = found - ops.begin();
  }
  return expression;
}

bool SetCfa(Ops ops, FrameRule& rule) {
  if (ops.size() == 1 && ops[0].atom == DW_OP_bregx) {
    rule.cfa_register = static_cast<uint8_t>(ops[0].number);
    rule.cfa_offset = static_cast<int32_t>(ops[0].number2);
    return ops[0].number < kRegisterCount && FitsOffset(ops[0].number2);
  }
  rule.cfa_expression = Convert(ops).value_or(Expression{});
  return !rule.cfa_expression.empty();
}

std::optional<RegisterRule> ConvertRegister(uint8_t reg, Ops ops) {
  using Kind = RegisterRule::Kind;
  if (ops[0].atom == DW_OP_call_frame_cfa) {
    if (ops.size() == 1) return RegisterRule{.reg = reg};
    if (ops.size() == 2 && ops[1].atom == DW_OP_plus_uconst && FitsOffset(ops[1].number)) {
      return RegisterRule{.reg = reg, .offset = static_cast<int32_t>(ops[1].number)};
    }
  }
  if (ops.size() == 1 && ops[0].atom == DW_OP_regx) {
    if (ops[0].number >= kRegisterCount) return std::nullopt;
    return RegisterRule{
        reg, Kind::kValueOfExpression, 0, {{static_cast<uint8_t>(DW_OP_breg0 + ops[0].number)}}};
  }
  const bool is_value = ops.back().atom == DW_OP_stack_value;
  std::optional<Expression> expression = Convert(is_value ? ops.first(ops.size() - 1) : ops);
  if (!expression) return std::nullopt;
  return RegisterRule{reg, is_value ? Kind::kValueOfExpression : Kind::kSavedAtExpression, 0,
                      std::move(*expression)};
}

// Whether the register is said to be in memory or in another register.
bool IsKeptElsewhere(Dwarf_Frame* frame, int reg) {
  Dwarf_Op storage[3];
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  return CallElfutils(dwarf_frame_register, frame, reg, storage, &ops, &count) == 0 && count > 0 &&
         ops[count - 1].atom != DW_OP_stack_value;
}

// In the middle of longjmp, setcontext or a throw, the tables tell of where the thread is going, or
// of a mix of both places.
bool IsJumping(Dwarf_Frame* frame, const ElfFile& file, uint64_t address, bool* needs_code) {
  if (file.arch() != Arch::kX86_64) return false;
  if (IsKeptElsewhere(frame, RegistersOf(Arch::kX86_64).sp)) return true;
  // Only __builtin_eh_return makes a function save rax and rdx.
  if (!IsKeptElsewhere(frame, 0) || !IsKeptElsewhere(frame, 1)) return false;
  if (!needs_code) return IsLandingException(file, address);
  return *needs_code = true;
}

}  // namespace

std::optional<FrameRule> ReadFrameRule(Dwarf_CFI* table, const ElfFile& file, uint64_t address,
                                       bool* needs_code) {
  const Arch arch = file.arch();
  Dwarf_Frame* frame = nullptr;
  if (table == nullptr || CallElfutils(dwarf_cfi_addrframe, table, address, &frame) != 0)
    return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  // If libdw has no memory for the ABI's defaults it goes on without them, and the link register
  // then looks undefined, as it is in an outermost frame. x86-64 has no such register.
  if (arch != Arch::kX86_64 && errno == ENOMEM) throw std::bad_alloc();

  FrameRule rule;
  const int return_address = dwarf_frame_info(frame, nullptr, nullptr, &rule.signal_frame);
  if (static_cast<unsigned>(return_address) >= kRegisterCount) return std::nullopt;
  rule.return_address = static_cast<uint8_t>(return_address);

  // An expression that gives no value ends the stack.
  if (!rule.signal_frame && IsJumping(frame, file, address, needs_code))
    return FrameRule{.cfa_expression = {{DW_OP_nop}}, .return_address = rule.return_address};

  const ArchRegisters registers = RegistersOf(arch);
  const uint32_t general = arch == Arch::kX86_64 ? 0xffff : 0xffffffff;
  uint32_t wanted = rule.signal_frame ? general : CalleeSaved(arch);
  wanted &= ~(1U << registers.sp);  // It is the CFA.
  wanted |= 1U << return_address;
  for (uint8_t reg = 0; reg < kRegisterCount; ++reg) {
    if ((wanted >> reg & 1) == 0) continue;
    Dwarf_Op storage[3];
    Dwarf_Op* ops = nullptr;
    size_t count = 0;
    if (CallElfutils(dwarf_frame_register, frame, reg, storage, &ops, &count) != 0)
      return std::nullopt;
    if (count > 0) {
      std::optional<RegisterRule> converted = ConvertRegister(reg, {ops, count});
      if (!converted) return std::nullopt;
      rule.registers.push_back(std::move(*converted));
    } else if (ops != nullptr && reg == registers.return_address && reg == return_address) {
      // libdw calls a register undefined when no rule mentions it, save those that the ABI
      // preserves. It counts the usual link register among those, but no other return column.
      return FrameRule{.return_address = reg, .outermost = true};
    }
  }

  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (CallElfutils(dwarf_frame_cfa, frame, &ops, &count) != 0 || !SetCfa({ops, count}, rule))
    return std::nullopt;
  return rule;
}

}  // namespace isoprof
