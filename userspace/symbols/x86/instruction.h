// Decodes one x86-64 instruction as far as following the stack takes: its length, its opcode and
// its operands' registers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace isoprof {

constexpr size_t kLongestInstruction = 15;

// Registers have the numbers of the encoding, in which rsp is 4 and rbp is 5.
struct X86Instruction {
  static constexpr uint8_t kNone = 0xff;
  static constexpr uint8_t kRip = 0xfe;

  uint8_t length = 0;
  // 0x0fNN for the two-byte map. Instructions of other maps, and VEX and EVEX ones, have 0xffff.
  uint16_t opcode = 0;
  bool is_wide = false;  // its operands have 64 bits
  uint8_t reg = kNone;   // of ModRM, or in the opcode's low bits
  uint8_t rm = kNone;    // the other operand, if that is a register
  uint8_t base = kNone;  // or else its base, unless it has an index too
  int32_t displacement = 0;
  int32_t immediate = 0;  // also the distance of a jump

  // For the opcodes in which ModRM's register field chooses the operation.
  uint8_t operation() const { return reg & 7; }
};

// Nothing if the bytes are no instruction, or end inside one.
std::optional<X86Instruction> DecodeX86(std::string_view code);

}  // namespace isoprof
