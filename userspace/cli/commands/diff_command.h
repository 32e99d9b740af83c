// `isoprof diff`, and the steps that `compare` shares with it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/comparison.h"

namespace isoprof {

// The exit code of a comparison that worked, and found more than --fail-above allows.
constexpr int kExitSlower = 3;

struct ComparingArguments : DiffRequest {
  std::string page;  // the path of an HTML page to write as well
  bool json = false;
};

struct DiffArguments : ComparingArguments {
  std::vector<std::string> before;
  std::vector<std::string> after;
};
int RunDiff(const DiffArguments& arguments);

// An error names the file.
Result<MeasuredRun> LoadRun(const std::string& path, const DiffRequest& request);

// Writes the page, prints the comparison, and returns the exit code. The page is drawn from the two
// files, which are those of the typical runs.
int ShowComparison(const ComparingArguments& arguments, const Comparison& comparison,
                   const std::string& before_file, const std::string& after_file);

}  // namespace isoprof
