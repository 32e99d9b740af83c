#include "runtimes/v8/positions.h"

#include "runtimes/varint.h"

namespace isoprof::v8 {
namespace {

uint64_t Unzigzag(uint64_t bits) { return bits >> 1 ^ -(bits & 1); }

// A prefix doubles or quadruples the operands of the bytecode after it. 0 for an unknown bytecode.
size_t SizeOfBytecode(std::string_view rest, std::string_view sizes) {
  constexpr uint8_t kPrefixes = 4;
  const size_t count = sizes.size() / 3;
  const auto first = static_cast<uint8_t>(rest[0]);
  if (first >= kPrefixes) return first < count ? static_cast<uint8_t>(sizes[first]) : 0;
  if (rest.size() < 2 || static_cast<uint8_t>(rest[1]) >= count) return 0;
  return 1 + static_cast<uint8_t>(sizes[(1 + first % 2) * count + static_cast<uint8_t>(rest[1])]);
}

}  // namespace

// Each entry is two differences. The first also tells a statement from an expression: by its sign,
// or in newer versions by its two lowest bits.
std::optional<Position> FindPosition(std::string_view table, int64_t offset, bool has_two_flags) {
  std::optional<Position> found;
  int64_t at = -1;
  uint64_t bits = 0;
  while (!table.empty()) {
    at += static_cast<uint32_t>(TakeVarint(table)) >> (has_two_flags ? 2 : 1);
    if (at > offset) break;
    found = Position(bits += Unzigzag(TakeVarint(table)));
  }
  return found;
}

std::optional<int64_t> FindBytecodeOffset(std::string_view table, std::string_view bytecode,
                                          std::string_view sizes, uint64_t offset) {
  std::optional<int64_t> found;
  uint64_t end = TakeVarint(table);
  if (offset < end) found = -1;
  size_t at = 0;
  while (!table.empty() && at < bytecode.size()) {
    end += TakeVarint(table);
    if (!found && offset < end) found = at;
    const size_t size = SizeOfBytecode(bytecode.substr(at), sizes);
    if (size == 0) return std::nullopt;
    at += size;
  }
  // The two end together only if all the sizes were right.
  return table.empty() && at == bytecode.size() ? found : std::nullopt;
}

}  // namespace isoprof::v8
