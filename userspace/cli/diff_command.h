// `isoprof diff`: its arguments, and what it prints.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/option.h"
#include "profile/diff.h"

namespace isoprof {

// Of a comparison that worked, and found more than --fail-above allows.
constexpr int kExitSlower = 3;

struct DiffArguments {
  std::string before;
  std::string after;
  std::optional<GroupBy> by;  // without it, functions, and isolates if there are any
  double drift = kDefaultDrift;
  std::optional<double> fail_above;  // a share
  std::string page;                  // the path of an HTML page to write as well
  bool json = false;
  std::optional<size_t> limit;  // rows; 0 for all
  Filter filter;
};

extern const char* const kDiffUsage;
extern const char* const kDiffExamples;
// Those that take a value, apart from the filters. They write to `diff`.
std::vector<ValueOption> DiffValueOptions(DiffArguments& diff);

int RunDiff(const DiffArguments& arguments);

struct Comparison {
  const DiffArguments& arguments;
  const Profile& before;
  const Profile& after;
  const ProfileDiff& diff;

  bool Fails() const {
    return arguments.fail_above && diff.confirmed_change > *arguments.fail_above;
  }
};

// Fitted to `width` columns; 0 cuts nothing.
std::string DiffText(const Comparison& comparison, size_t width);
std::string DiffJson(const Comparison& comparison);

}  // namespace isoprof
