// What `report` prints: text for people, or JSON for programs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "profile/profile.h"
#include "profile/summary.h"

namespace isoprof {

// The text of a line of source, or nothing if it is not at hand. An error says why a file that is
// there was not used.
using SourceLine = std::function<Result<std::string>(std::string_view file, uint32_t line)>;

struct ReportRequest {
  GroupBy by = GroupBy::kFunction;
  bool tree = false;
  std::optional<size_t> limit;  // rows; 0 for all
  bool callers = false;         // the tree, upside down
  SortBy sort = SortBy::kSelf;
  // Either takes the place of the rows that `by` asks for.
  std::optional<size_t> slowest;
  bool stalls = false;
  SourceLine source_line;  // may be empty

  bool HasTree() const { return tree || callers; }
  // Whether the report depends on the frames of its samples.
  bool ShowsCode() const {
    return by == GroupBy::kFunction || by == GroupBy::kLine || by == GroupBy::kModule ||
           HasTree() || slowest || stalls;
  }
};

// Fails if a recording of that kind cannot answer it.
Status CheckRequest(const RunInfo& info, const ReportRequest& request);
Result<std::vector<TreeRow>> TreeOfRequest(const Profile& profile, const ReportRequest& request,
                                           Recursion recursion);

// The text is fitted to `width` columns. A width of 0 cuts nothing.
Result<std::string> TextReport(const Profile& profile, const ReportRequest& request, size_t width);

Result<std::string> JsonReport(const Profile& profile, const ReportRequest& request);

}  // namespace isoprof
