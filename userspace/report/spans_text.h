// The parts of a text report that tell of stretches of time. Each begins with a blank line.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

// Spans by name, and then counters.
Result<std::string> SpansText(const Profile& profile, std::optional<size_t> limit, size_t width);
Result<std::string> SlowestText(const Profile& profile, size_t count, size_t width);
Result<std::string> StallsText(const Profile& profile, std::optional<size_t> limit, size_t width);

}  // namespace isoprof
