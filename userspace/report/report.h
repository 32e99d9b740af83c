// What `report` prints: text for people, or JSON for programs.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/result.h"
#include "profile/profile.h"
#include "profile/summary.h"

namespace isoprof {

struct ReportRequest {
  GroupBy by = GroupBy::kFunction;
  bool tree = false;
  std::optional<size_t> limit;  // rows; 0 for all
  Filter filter;                // the one that the profile was loaded with
};

// The text is fitted to `width` columns. A width of 0 cuts nothing.
Result<std::string> TextReport(const Profile& profile, const ReportRequest& request, size_t width);

Result<std::string> JsonReport(const Profile& profile, const ReportRequest& request);

}  // namespace isoprof
