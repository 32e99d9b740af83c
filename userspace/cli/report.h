// What `report` prints: text for people, or JSON for programs.
#pragma once

#include <cstddef>
#include <string>

#include "base/result.h"
#include "cli/commands.h"
#include "profile/profile.h"

namespace isoprof {

// In words; empty if it lets everything through.
std::string FilterText(const Filter& filter);

// Fitted to `width` columns; 0 cuts nothing.
Result<std::string> TextReport(const Profile& profile, const ReportArguments& arguments,
                               size_t width);

Result<std::string> JsonReport(const Profile& profile, const ReportArguments& arguments);

}  // namespace isoprof
