// What `diff` and `compare` print: text for people, or JSON for programs.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "profile/diff/diff.h"
#include "profile/diff/result.h"

namespace isoprof {

struct DiffRequest {
  std::optional<GroupBy> by;  // without it, functions, and isolates if there are any
  double drift = kDefaultDrift;
  std::optional<double> fail_above;  // a share
  std::optional<size_t> limit;       // rows; 0 for all
  Filter filter;                     // the one that all runs were loaded with
};

struct Comparison {
  const DiffRequest& request;
  std::span<const MeasuredRun> before;
  std::span<const MeasuredRun> after;
  const ProfileDiff& diff;
  const DiffResult& result;
};

// The side's files, as in "a.isoprof and 4 more". Empty for the runs of `compare`, which keeps
// none.
std::string FilesText(std::span<const MeasuredRun> side);
// As in "parse: +2.40 s of +2.50 s".
std::string CauseText(const ProfileDiff& diff, const DiffCause& cause);

// The text is fitted to `width` columns. A width of 0 cuts nothing.
std::string DiffText(const Comparison& comparison, size_t width);

std::string DiffJson(const Comparison& comparison);

}  // namespace isoprof
