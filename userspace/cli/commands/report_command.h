// `isoprof report`. It shows where the time of a recording went, and returns its exit code.
#pragma once

#include <string>
#include <vector>

#include "cli/names/later_names.h"
#include "cli/shared/messages.h"
#include "report/report.h"

namespace isoprof {

struct ReportArguments : ReportRequest {
  std::vector<std::string> inputs = {kDefaultRecording};
  bool json = false;
  Filter filter;
  DebugSources debug;
};
int RunReport(const ReportArguments& arguments);

}  // namespace isoprof
