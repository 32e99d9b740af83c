// The events that --event chooses from, and the periods that --period gives them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/measure.h"

namespace isoprof {

std::span<const std::string_view> EventNames();

// `event` is one of those names. Without a period, it gets its usual one.
Result<Measure> MeasureOf(std::string_view event, const std::optional<std::string>& period);

}  // namespace isoprof
