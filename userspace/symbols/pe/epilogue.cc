#include "symbols/pe/epilogue.h"

#include <string>
#include <string_view>

namespace isoprof {
namespace {

std::string PopInstructions(std::span<const uint8_t> registers) {
  std::string code;
  for (const uint8_t reg : registers) {
    if (reg >= 8) code += '\x41';
    code += static_cast<char>(0x58 + reg % 8);
  }
  return code;
}

bool StartsWithReturn(std::string_view code) {
  return code.starts_with("\xc3") || code.starts_with("\xf3\xc3") ||
         code.starts_with(std::string_view("\xc2\0\0", 3));
}

// Compilers put a REX.W prefix on a tail call through a register, to tell it from a switch.
bool StartsWithTailCall(std::string_view code, uint64_t address, FunctionRange function) {
  const auto leaves = [&](int64_t distance) {
    const uint64_t target = address + distance;
    return target <= function.start || target >= function.end;
  };
  if (code.starts_with("\xe9")) return leaves(int64_t{5} + LoadAt<int32_t>(code, 1));
  if (code.starts_with("\xeb")) return leaves(int64_t{2} + LoadAt<int8_t>(code, 1));
  const bool wide = (LoadAt<uint8_t>(code, 0) & 0xf8) == 0x48;
  if (wide) code.remove_prefix(1);
  const auto operand = LoadAt<uint8_t>(code, 1);
  return code.starts_with("\xff") && (operand & 0x38) == 0x20 && (wide || operand < 0x40);
}

bool EndsWithFreeingLocals(std::string_view code) {
  const auto has = [&](std::string_view opcode, size_t operand_size) {
    return code.size() >= operand_size &&
           code.substr(0, code.size() - operand_size).ends_with(opcode);
  };
  return has("\x48\x83\xc4", 1) || has("\x48\x81\xc4", 4) ||  // add rsp, N
         has("\x48\x83\xec\x80", 0) ||                        // sub rsp, -128
         has("\x49\x8b\xe3", 0);                              // mov rsp, r11
}

}  // namespace

std::optional<size_t> PopsLeftInEpilogue(const PeFile& file, FunctionRange function,
                                         std::span<const uint8_t> pushed, uint64_t address) {
  constexpr size_t kMaxPushes = 16;
  constexpr uint64_t kLongestInstruction = 8;
  if (pushed.size() > kMaxPushes) return std::nullopt;
  const uint64_t behind = std::min(kLongestInstruction, address - function.start);
  const std::string code = file.Read(address - behind, 2 * (kMaxPushes + kLongestInstruction));
  const std::string_view before = BytesAt(code, 0, behind);
  const std::string_view after = BytesAt(code, behind, code.size());

  for (size_t left = 0; left <= pushed.size(); ++left) {
    const std::string pops = PopInstructions(pushed.last(left));
    if (!after.starts_with(pops)) continue;
    const std::string_view rest = after.substr(pops.size());
    if (StartsWithReturn(rest)) return left;
    if (!StartsWithTailCall(rest, address + pops.size(), function)) continue;
    // A bare jump may also go to the function's cold part, with the frame still in place.
    if (left > 0 || (pushed.empty() ? EndsWithFreeingLocals(before)
                                    : before.ends_with(PopInstructions(pushed.last(1))) ||
                                          before.ends_with("\xc9"))) {  // leave
      return left;
    }
  }
  return std::nullopt;
}

}  // namespace isoprof
