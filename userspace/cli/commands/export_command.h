// `isoprof export`. It writes a recording in other formats, and returns its exit code.
#pragma once

#include <string>
#include <vector>

#include "cli/names/later_names.h"
#include "cli/shared/messages.h"
#include "export/export.h"

namespace isoprof {

struct ExportArguments {
  std::vector<std::string> inputs = {kDefaultRecording};
  std::vector<std::string> outputs;
  ExportOptions options;
  Filter filter;
  DebugSources debug;
};
int RunExport(const ExportArguments& arguments);

}  // namespace isoprof
