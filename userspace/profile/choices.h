// Finds what the values of one of a filter's flags name, and words the error if that is nothing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace isoprof {

struct NameChoice {
  uint32_t id = 0;
  std::string_view name;
  std::string alias;      // a tid or a pid, or the label that tells a function from its namesakes
  std::string_view file;  // of a function
};

struct NameChoices {
  std::string_view flag;
  size_t id_count = 0;
  std::vector<NameChoice> all;
  bool are_functions = false;

  // Marks by id what `value` names, and returns whether that is anything. The first of these ways
  // that finds something counts: the name as it is written; the name regardless of case and outer
  // spaces; a /pattern/. For a function, a part of the name takes the place of the second, and a
  // part of its file's path comes last.
  Result<bool> Mark(const std::string& value, std::vector<bool>& chosen) const;
  // By id; empty if there are no values. Fails for a value that names nothing.
  Result<std::vector<bool>> Choose(const std::vector<std::string>& values) const;

  std::string WhatThereIs() const;
};

}  // namespace isoprof
