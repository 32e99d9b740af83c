#include "symbols/x86/stack_state.h"

#include <algorithm>

namespace isoprof {
namespace {

// The general register that an instruction computes into, as far as that may be rsp or rbp.
uint8_t DestinationOf(const X86Instruction& instruction) {
  const uint16_t opcode = instruction.opcode;
  constexpr int kCompare = 7;
  if (opcode < 0x38 && (opcode & 5) == 1) return opcode & 2 ? instruction.reg : instruction.rm;
  if (opcode >> 3 == 0xb8 >> 3 || opcode >> 3 == 0x90 >> 3 || opcode >> 4 == 0x0f4)
    return instruction.reg;
  // clang-format off
  switch (opcode) {
    case 0x81: case 0x83:
      return instruction.operation() == kCompare ? X86Instruction::kNone : instruction.rm;
    case 0x87:
      return instruction.rm == kRsp ? kRsp : instruction.reg;
    case 0x89: case 0xc1: case 0xc7: case 0xd1: case 0xd3:
      return instruction.rm;
    case 0x63: case 0x69: case 0x6b: case 0x8b: case 0x8d:
    case 0x0faf: case 0x0fb6: case 0x0fb7: case 0x0fbe: case 0x0fbf:
      return instruction.reg;
    default:
      return X86Instruction::kNone;
  }
  // clang-format on
}

bool IsStackRegister(uint8_t reg) { return reg == kRsp || reg == kRbp; }

}  // namespace

StackState::StackState() {
  registers_[kRsp] = {kRsp};
  for (const uint8_t reg : kPreservedRegisters) registers_[reg] = {reg};
}

StackValue StackState::ValueOf(uint8_t reg) const {
  return reg < registers_.size() ? registers_[reg] : StackValue();
}

StackValue StackState::Load(StackValue address) const {
  if (!address.is_address()) return {};
  const auto store = std::find_if(stores_.rbegin(), stores_.rend(),
                                  [&](const Store& other) { return other.first == address; });
  return store != stores_.rend() ? store->second : StackValue{address.base, address.offset, true};
}

void StackState::Put(StackValue address, StackValue value) {
  if (address.is_address() && Load(address) != value) stores_.emplace_back(address, value);
}

void StackState::Push(StackValue value) {
  Put(registers_[kRsp] = registers_[kRsp].Plus(-8), value);
}

StackValue StackState::Pop() {
  return Load(std::exchange(registers_[kRsp], registers_[kRsp].Plus(8)));
}

// Returns false for what it does not follow.
bool StackState::ApplyMove(const X86Instruction& instruction) {
  const auto& [length, opcode, is_wide, reg, rm, base, displacement, immediate] = instruction;
  if (!is_wide) return false;
  const StackValue address =
      IsStackRegister(base) ? ValueOf(base).Plus(displacement) : StackValue();
  if ((opcode == 0x81 || opcode == 0x83) && IsStackRegister(rm)) {
    const uint8_t operation = instruction.operation();
    if (operation != 0 && operation != 5) return false;
    registers_[rm] = registers_[rm].Plus(operation == 0 ? immediate : -int64_t{immediate});
  } else if (opcode == 0x8d && IsStackRegister(reg)) {
    registers_[reg] = address;
  } else if ((opcode == 0x89 || opcode == 0x8b) && IsStackRegister(reg) && IsStackRegister(rm)) {
    registers_[opcode == 0x89 ? rm : reg] = registers_[opcode == 0x89 ? reg : rm];
  } else if (opcode == 0x8b && reg != kRsp && address.is_address()) {
    registers_[reg] = Load(address);
  } else if (opcode == 0x89 && address.is_address()) {
    // Spills are many, and only the saves and the return address matter.
    if (ValueOf(reg) == StackValue{reg} || displacement == 0) Put(address, ValueOf(reg));
  } else {
    return false;
  }
  return true;
}

void StackState::Apply(const X86Instruction& instruction) {
  const uint16_t opcode = instruction.opcode;
  if (opcode >> 3 == 0x50 >> 3) {
    Push(ValueOf(instruction.reg));
  } else if (opcode >> 3 == 0x58 >> 3) {
    const StackValue value = Pop();
    registers_[instruction.reg] = instruction.reg == kRsp ? StackValue() : value;
  } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
             (opcode == 0xff && instruction.operation() == 6)) {
    Push({});
  } else if (opcode == 0x8f || opcode == 0x9d) {
    Pop();
  } else if (opcode == 0xc9) {  // leave
    registers_[kRsp] = registers_[kRbp].Plus(0);
    registers_[kRbp] = Pop();
  } else if (opcode == 0xc8) {  // enter
    registers_[kRsp] = registers_[kRbp] = {};
  } else if (!ApplyMove(instruction)) {
    if (const uint8_t reg = DestinationOf(instruction); reg < registers_.size())
      registers_[reg] = {};
  }
}

}  // namespace isoprof
