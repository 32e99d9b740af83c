// What `diff` prints: text for people, or JSON for programs.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "profile/diff/diff.h"

namespace isoprof {

struct DiffRequest {
  std::string before;  // the paths of the two recordings
  std::string after;
  std::optional<GroupBy> by;  // without it, functions, and isolates if there are any
  double drift = kDefaultDrift;
  std::optional<double> fail_above;  // a share
  std::optional<size_t> limit;       // rows; 0 for all
  Filter filter;                     // the one that both profiles were loaded with
};

struct Comparison {
  const DiffRequest& request;
  const Profile& before;
  const Profile& after;
  const ProfileDiff& diff;

  bool Fails() const { return request.fail_above && diff.confirmed_change > *request.fail_above; }
};

// The text is fitted to `width` columns. A width of 0 cuts nothing.
std::string DiffText(const Comparison& comparison, size_t width);

std::string DiffJson(const Comparison& comparison);

}  // namespace isoprof
