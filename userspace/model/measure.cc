#include "model/measure.h"

#include <algorithm>

#include "base/units.h"

namespace isoprof {

std::string_view Measure::unit_name() const {
  constexpr std::string_view kNames[] = {"nanoseconds", "bytes", "events"};
  return kNames[static_cast<size_t>(unit)];
}

std::string Measure::Format(int64_t weight) const {
  if (is_time() || weight == 0) return FormatDuration(weight);
  if (weight < 0) return "-" + Format(-std::max(weight, -INT64_MAX));
  return unit == Unit::kBytes ? FormatSize(weight) : FormatLargeCount(weight);
}

std::string Measure::Describe() const {
  return event + ", a sample for each " +
         (unit == Unit::kBytes ? FormatSize(period) : FormatCount(period));
}

}  // namespace isoprof
