#include "cli/values/events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/units.h"
#include "model/backend_options.h"

namespace isoprof {
namespace {

struct EventType {
  std::string_view name;
  Unit unit = Unit::kNanoseconds;
  int64_t usual_period = 0;
  int64_t least_period = 0;
};

// A hardware counter's usual period is a prime, so that it cannot lock onto a loop. With less than
// its least one, a CPU would do little but take samples.
constexpr EventType kEventTypes[] = {
    {kTimeEvent},
    {kFaultsEvent, Unit::kBytes, 128 << 10, 1},
    {kAllocationsEvent, Unit::kBytes, kUsualBytesOfSample, 1},
    {"cycles", Unit::kEvents, 3'000'017, 10'000},
    {"instructions", Unit::kEvents, 5'000'011, 10'000},
    {"cache-misses", Unit::kEvents, 10'007, 100},
    {"branch-misses", Unit::kEvents, 20'011, 100},
    {"minor-faults", Unit::kEvents, 61, 1},
    {"major-faults", Unit::kEvents, 1, 1},
};

constexpr auto kEventNames = [] {
  std::array<std::string_view, std::size(kEventTypes)> names;
  for (size_t at = 0; at < names.size(); ++at) names[at] = kEventTypes[at].name;
  return names;
}();

}  // namespace

std::span<const std::string_view> EventNames() { return kEventNames; }

Result<Measure> MeasureOf(std::string_view event, const std::optional<std::string>& period) {
  constexpr int64_t kMostEventsOfSample = 100'000'000'000;
  const EventType& type = *std::ranges::find(kEventTypes, event, &EventType::name);
  if (type.unit == Unit::kNanoseconds) {
    if (period)
      return Error{"--period goes with --event. Time is sampled at the rate that --rate gives"};
    return Measure();
  }
  Measure measure{std::string(event), type.unit, type.usual_period};
  if (!period) return measure;
  const bool is_of_bytes = type.unit == Unit::kBytes;
  const Result<int64_t> given = is_of_bytes ? ParseSize(*period) : ParseCount(*period);
  if (!given.ok()) return Error{"--period: " + given.error().message};
  const int64_t most = is_of_bytes ? kMostBytesOfSample : kMostEventsOfSample;
  if (*given < type.least_period || *given > most) {
    return Error{fmt::format("--period: '{}' is out of range for {}: give {} to {}",
                             Printable(*period), event, measure.Format(type.least_period),
                             measure.Format(most))};
  }
  measure.period = *given;
  return measure;
}

}  // namespace isoprof
