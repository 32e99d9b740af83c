#include "cli/arguments/diff_options.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/arguments/values.h"
#include "export/export.h"

namespace isoprof {
namespace {

Result<GroupBy> DiffGroupByValue(std::string_view text) {
  ISOPROF_ASSIGN(const GroupBy by, GroupByValue(text));
  if (by == GroupBy::kLine) return Error{"lines move from build to build; compare by function"};
  return by;
}

Result<std::string> DiffPageValue(std::string_view path) {
  const Result<Format> format = FormatOfPath(path);
  if (format.ok() && *format == Format::kHtml) return std::string(path);
  return Error{"'" + Printable(path) +
               "' does not end in .html; for text or JSON, redirect the output"};
}

}  // namespace

const char* const kDiffUsage = R"(isoprof diff BEFORE AFTER [OPTIONS]

BEFORE and AFTER are recordings of the same work.)";

const char* const kDiffExamples = R"(Examples:
  isoprof diff old.isoprof new.isoprof
  isoprof diff old.isoprof new.isoprof --by thread --from 2s
  isoprof diff old.isoprof new.isoprof -o diff.html
  isoprof diff old.isoprof new.isoprof --fail-above 5% --json

The exit code is 3 if --fail-above is exceeded; 1 if isoprof failed; 2 if it was
misused.)";

std::vector<ValueOption> DiffValueOptions(DiffArguments& diff) {
  return {
      {"--by", "WHAT",
       "function, isolate, thread, vm-tag or user-tag (default: functions, and isolates if there "
       "are any)",
       Into(diff.by, DiffGroupByValue)},
      {"-n,--limit", "N",
       "Show the first N rows; 0 shows all (default: every change and 10 rows of noise, and all in "
       "JSON)",
       Into(diff.limit, LimitValue)},
      {"-o,--output", "FILE", "Also write a differential flame graph, to a file that ends in .html",
       Into(diff.page, DiffPageValue)},
      {"--fail-above", "PERCENT",
       "Exit with 3 if the changes beyond noise make the run slower by more than this, as in 5%",
       Into(diff.fail_above, ParsePercent)},
      {"--drift", "PERCENT",
       "How far the times of two runs of one loop may differ on this machine (default 10%)",
       Into(diff.drift, ParsePercent)},
  };
}

}  // namespace isoprof
