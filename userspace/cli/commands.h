// The commands, and what each is given once its arguments are parsed. Each returns its exit code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "export/export.h"
#include "model/records.h"
#include "profile/profile.h"

namespace isoprof {

constexpr int kExitFailure = 1;
constexpr int kExitMisuse = 2;
// `record` passes its command's code on, so its own are those that env(1) uses.
constexpr int kExitRecordFailure = 125;

enum class ReportBy { kFunction, kLine, kIsolate, kThread, kVmTag, kUserTag };

struct ReportArguments {
  std::string input;
  ReportBy by = ReportBy::kFunction;
  bool tree = false;
  bool json = false;
  std::optional<size_t> limit;  // rows; 0 for all
  Filter filter;
};
int RunReport(const ReportArguments& arguments);

struct ExportArguments {
  std::string input;
  std::vector<std::string> outputs;
  ExportOptions options;
  Filter filter;
};
int RunExport(const ExportArguments& arguments);

}  // namespace isoprof
