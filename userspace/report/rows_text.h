// The table of a text report: where the time went, by code, by owner, by tag or by state.
#pragma once

#include <cstddef>
#include <string>

#include "base/result.h"
#include "report/report.h"

namespace isoprof {

constexpr size_t kDefaultRows = 25;

// It begins with a blank line, or is empty.
Result<std::string> RowsText(const Profile& profile, const ReportRequest& request, size_t width);

// The remark under a table that is cut to its limit. It is empty if none was.
std::string LimitText(size_t shown, size_t all, size_t width);

}  // namespace isoprof
