// Finds the innermost of nested address ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

namespace isoprof {

class RangeIndex {
 public:
  // Of two equal ranges, the one with the higher value counts as the inner.
  void Add(uint64_t start, uint64_t end, uint32_t value) { ranges_.push_back({start, end, value}); }

  // Call it after the last Add and before the first Find.
  void Seal() {
    std::sort(ranges_.begin(), ranges_.end(), [](const Range& a, const Range& b) {
      return std::tie(a.start, b.end, a.value) < std::tie(b.start, a.end, b.value);
    });
    for (uint32_t i = 1; i < ranges_.size(); ++i)
      ranges_[i].outer = Enclosing(i - 1, ranges_[i].start);
  }

  std::optional<uint32_t> Find(uint64_t address) const {
    const auto after = std::partition_point(ranges_.begin(), ranges_.end(),
                                            [&](const Range& r) { return r.start <= address; });
    if (after == ranges_.begin()) return std::nullopt;
    const uint32_t index = Enclosing(static_cast<uint32_t>(after - ranges_.begin() - 1), address);
    return index == kNone ? std::nullopt : std::optional(ranges_[index].value);
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Range {
    uint64_t start;
    uint64_t end;
    uint32_t value;
    uint32_t outer = kNone;  // the nearest earlier range that covers `start`
  };

  uint32_t Enclosing(uint32_t index, uint64_t address) const {
    while (index != kNone && ranges_[index].end <= address) index = ranges_[index].outer;
    return index;
  }

  std::vector<Range> ranges_;
};

}  // namespace isoprof
