#include "runtimes/dart/positions.h"

#include <optional>

namespace isoprof::dart {
namespace {

// Seven bits a byte, the lowest first. The last byte is the signed rest, plus 192.
std::optional<int32_t> TakeNumber(std::string_view& bytes) {
  uint32_t value = 0;
  for (unsigned shift = 0; shift < 32 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    if (byte >= 128) return static_cast<int32_t>(value | (uint32_t{byte} - 192) << shift);
    value |= uint32_t{byte} << shift;
  }
  return std::nullopt;
}

}  // namespace

// Each number has an operation in its lowest three bits, and the operand above them.
Positions PositionsAt(std::string_view map, uint64_t pc_offset) {
  enum { kMove, kAdvance, kPush, kPop, kNullCheck };
  constexpr int32_t kPrologue = -12;
  constexpr size_t kDeepestInlining = 256;
  // A move, a constant or a jump has a mark from -1 down to this, and belongs to what it follows.
  constexpr int32_t kLastOfSmallWork = -8;
  Positions at{{{0, kPrologue}}};
  std::vector<int32_t> marks = {kPrologue};
  while (!map.empty() && at.end <= pc_offset) {
    const std::optional<int32_t> number = TakeNumber(map);
    if (!number) return {};
    const int32_t operation = *number & 7;
    const int32_t operand = *number >> 3;
    if (operation == kMove) {
      marks.back() = static_cast<int32_t>(int64_t{marks.back()} + operand);
      if (marks.back() >= 0 || marks.back() < kLastOfSmallWork)
        at.calls.back().offset = marks.back();
    } else if (operation == kAdvance && operand >= 0) {
      at.end += operand;
    } else if (operation == kPush && operand >= 0 && at.calls.size() < kDeepestInlining) {
      at.calls.push_back({operand, kPrologue});
      marks.push_back(kPrologue);
    } else if (operation == kPop && at.calls.size() > 1) {
      at.calls.pop_back();
      marks.pop_back();
    } else if (operation != kNullCheck) {
      return {};
    }
  }
  return at;
}

}  // namespace isoprof::dart
