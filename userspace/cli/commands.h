// The commands, and what each is given once its arguments are parsed. Each returns its exit code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "export/export.h"
#include "profile/profile.h"
#include "report/report.h"

namespace isoprof {

constexpr int kExitFailure = 1;
constexpr int kExitMisuse = 2;
// `record` passes its command's code on, so its own are those that env(1) uses.
constexpr int kExitRecordFailure = 125;

constexpr const char* kDefaultRecording = "profile.isoprof";

// Where to look for the names that a recording lacks.
struct DebugSources {
  std::vector<std::string> folders;
  bool debuginfod = false;
};

struct ReportArguments : ReportRequest {
  std::vector<std::string> inputs = {kDefaultRecording};
  bool json = false;
  Filter filter;
  DebugSources debug;
};
int RunReport(const ReportArguments& arguments);

struct ExportArguments {
  std::vector<std::string> inputs = {kDefaultRecording};
  std::vector<std::string> outputs;
  ExportOptions options;
  Filter filter;
  DebugSources debug;
};
int RunExport(const ExportArguments& arguments);

// Writes a result to stdout. A reader that has left, as `head` does, is no failure; a full disk is.
int PrintResult(std::string_view text);

}  // namespace isoprof
