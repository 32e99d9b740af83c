// What the weights of a recording count. All of them are in its one unit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace isoprof {

enum class Unit : uint8_t { kNanoseconds, kBytes, kEvents };

constexpr std::string_view kTimeEvent = "cpu";
constexpr std::string_view kFaultsEvent = "page-faults";
constexpr std::string_view kAllocationsEvent = "allocations";

// The default is time, whose period goes by a rate.
struct Measure {
  bool is_time() const { return unit == Unit::kNanoseconds; }
  std::string_view unit_name() const;
  // As in 1.25 s, 12.3 KB or 1.50 M.
  std::string Format(int64_t weight) const;
  // Of one that is not time, as in "page-faults, a sample for each 256 KB".
  std::string Describe() const;

  std::string event;  // empty for time
  Unit unit = Unit::kNanoseconds;
  int64_t period = 0;  // the usual weight of a sample
};

}  // namespace isoprof
