#include "symbols/x86/instruction.h"

#include "symbols/dwarf/cursor.h"

namespace isoprof {
namespace {

// What follows each opcode, in rows of 16.
//   .  nothing         m  ModRM              x  invalid, a prefix or an escape
//   b  1 byte          B  ModRM and 1 byte   w  2 bytes       e  3 bytes     d  4 bytes
//   z  2 or 4 bytes    Z  ModRM and those    a  an address    v  2, 4 or 8 bytes
//   t  ModRM, and for `test` 1 byte          T  the same with 2 or 4
constexpr std::string_view kOneByteMap =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx"
    "................"
    "xxxmxxxxzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx."
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbddxb...."
    "x.xx..tT......mm";
constexpr std::string_view kTwoByteMap =
    "mmmmx.....x.xm.B"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd"
    "mmmmmmmmmmmmmmmm"
    "...mBmxx...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";
constexpr std::string_view kPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";

int32_t TakeSigned(DwarfCursor& cursor, uint64_t size) {
  const uint64_t value = cursor.Fixed(size);
  return size == 1 ? int32_t{static_cast<int8_t>(value)} : static_cast<int32_t>(value);
}

void TakeOperands(DwarfCursor& cursor, uint8_t rex, X86Instruction& decoded) {
  const uint8_t modrm = cursor.Byte();
  const int mode = modrm >> 6;
  const int high_base = (rex & 1) << 3;
  decoded.reg = (modrm >> 3 & 7) | (rex & 4) << 1;
  if (mode == 3) {
    decoded.rm = (modrm & 7) | high_base;
    return;
  }
  const bool has_sib = (modrm & 7) == 4;
  const uint8_t sib = has_sib ? cursor.Byte() : modrm;
  const bool has_index = has_sib && ((sib >> 3 & 7) != 4 || (rex & 2) != 0);
  const bool lacks_base = mode == 0 && (sib & 7) == 5;
  if (lacks_base && !has_sib) decoded.base = X86Instruction::kRip;
  if (!lacks_base && !has_index) decoded.base = (sib & 7) | high_base;
  decoded.displacement = TakeSigned(cursor, mode == 1 ? 1 : mode == 2 || lacks_base ? 4 : 0);
}

// Takes the opcode that starts with `first`, and returns what follows it.
char TakeOpcode(DwarfCursor& cursor, uint8_t first, X86Instruction& decoded) {
  const bool is_vector = first == 0xc4 || first == 0xc5 || first == 0x62;
  decoded.opcode = first;
  if (first != 0x0f && !is_vector) return kOneByteMap[first];
  const uint8_t second = cursor.Byte();
  int map = second == 0x38 ? 2 : second == 0x3a ? 3 : 1;
  if (is_vector) {
    map = first == 0xc5 ? 1 : second & 7;
    cursor.Skip(first == 0xc5 ? 0 : first == 0xc4 ? 1 : 2);
  }
  const bool is_plain = !is_vector && map == 1;
  const uint8_t last = is_plain ? second : cursor.Byte();
  decoded.opcode = is_plain ? 0x0f00 | last : 0xffff;
  return map == 1 ? kTwoByteMap[last] : map == 3 ? 'B' : 'm';
}

}  // namespace

std::optional<X86Instruction> DecodeX86(std::string_view code) {
  DwarfCursor cursor(code.substr(0, kLongestInstruction), 0);
  bool is_short = false;
  bool has_short_address = false;
  uint8_t byte = cursor.Byte();
  for (; kPrefixes.find(static_cast<char>(byte)) != kPrefixes.npos; byte = cursor.Byte()) {
    is_short |= byte == 0x66;
    has_short_address |= byte == 0x67;
  }
  const uint8_t rex = byte >> 4 == 4 ? byte : 0;
  if (rex != 0) byte = cursor.Byte();

  X86Instruction decoded{.is_wide = (rex & 8) != 0};
  const char form = TakeOpcode(cursor, byte, decoded);
  if (form == 'x') return std::nullopt;
  decoded.reg = (decoded.opcode & 7) | (rex & 1) << 3;
  if (std::string_view("mBZtT").find(form) != std::string_view::npos)
    TakeOperands(cursor, rex, decoded);
  const uint64_t full = is_short && !decoded.is_wide ? 2 : 4;
  const bool is_test = decoded.operation() < 2;
  uint64_t size = 0;
  // clang-format off
  switch (form) {
    case 'b': case 'B': size = 1; break;
    case 'w':           size = 2; break;
    case 'e':           size = 3; break;
    case 'd':           size = 4; break;
    case 'z': case 'Z': size = full; break;
    case 'a':           size = has_short_address ? 4 : 8; break;
    case 'v':           size = decoded.is_wide ? 8 : full; break;
    case 't':           size = is_test ? 1 : 0; break;
    case 'T':           size = is_test ? full : 0; break;
    default:            break;
  }
  // clang-format on
  decoded.immediate = TakeSigned(cursor, size);
  decoded.length = static_cast<uint8_t>(cursor.offset());
  return cursor.ok() ? std::optional(decoded) : std::nullopt;
}

}  // namespace isoprof
