// Says in which module or script a function is, in a way that holds across runs. Code without
// symbols has only its offset, which means the same only in the same build.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>

#include "profile/diff/matching.h"

namespace isoprof {

// What the versions of a program's name have in common: app, of app-old and app2.
std::string_view StemOf(std::string_view name);

class Places {
 public:
  // The runs must outlive it.
  explicit Places(std::span<const MeasuredRun* const> runs);

  MatchedFunction Identify(const RunFunction& function) const;

 private:
  std::map<std::string_view, std::string_view> paths_;  // the first of each build
  std::set<std::string_view> rebuilt_;                  // builds that other runs have others of
};

}  // namespace isoprof
