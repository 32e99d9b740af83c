// A regular expression as a filter takes it: /source/ or /source/i, in ECMAScript's syntax. As in
// the page's search, letter case never matters.
#pragma once

#include <functional>
#include <string_view>

#include "base/result.h"

namespace isoprof {

// Says whether any part of a name matches.
using Pattern = std::function<bool(std::string_view)>;

// The result is empty if the text is not between slashes.
Result<Pattern> ParsePattern(std::string_view text);

}  // namespace isoprof
