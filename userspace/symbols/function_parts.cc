#include "symbols/function_parts.h"

#include <algorithm>
#include <optional>

#include "symbols/binary_bytes.h"

namespace isoprof {
namespace {

// A tail call lands where only the return address is on the stack.
bool HasFrameAt(Binary& binary, uint64_t address) {
  constexpr uint8_t kRsp = 7;
  const std::optional<FrameRule> rule = binary.FindRule(address);
  return rule && rule->cfa_expression.empty() &&
         (rule->cfa_register != kRsp || rule->cfa_offset != 8);
}

}  // namespace

std::optional<FunctionRange> RangeAround(const std::vector<FunctionRange>& all, uint64_t address) {
  const auto next = std::ranges::upper_bound(all, address, {}, &FunctionRange::start);
  return next != all.begin() && address < next[-1].end ? std::optional(next[-1]) : std::nullopt;
}

std::vector<FunctionRange> PartsOfFunction(Binary& binary, uint64_t address) {
  constexpr uint64_t kLongest = 4 << 20;
  constexpr size_t kMostParts = 8;
  const std::vector<FunctionRange> all = binary.FunctionRanges();
  const std::optional<FunctionRange> own = RangeAround(all, address);
  if (!own) return {};
  std::vector<FunctionRange> parts = {*own};
  if (binary.arch() != Arch::kX86_64) return parts;
  // Other bytes may look like a jump. So a part counts only if it shares the function's frame, and
  // either is entered at its start or jumps back.
  const auto targets_of = [&](const FunctionRange& range) {
    const std::string code =
        binary.ContentsAt(range.start, std::min(range.end - range.start, kLongest));
    std::vector<uint64_t> targets;
    for (size_t at = 1; at + 5 <= code.size(); ++at) {
      if (code[at] == '\xe9' || (code[at - 1] == '\x0f' && (code[at] & 0xf0) == 0x80))
        targets.push_back(range.start + at + 5 + LoadAt<int32_t>(code, at + 1));
    }
    return targets;
  };
  const auto is_own = [&](uint64_t target) { return own->start <= target && target < own->end; };
  size_t tries = 0;
  for (const uint64_t target : targets_of(*own)) {
    const std::optional<FunctionRange> other = RangeAround(all, target);
    if (!other || std::ranges::count(parts, other->start, &FunctionRange::start) != 0) continue;
    if (++tries > 32 * kMostParts || parts.size() == kMostParts) break;
    if (HasFrameAt(binary, target) &&
        (target == other->start || std::ranges::any_of(targets_of(*other), is_own)))
      parts.push_back(*other);
  }
  return parts;
}

}  // namespace isoprof
