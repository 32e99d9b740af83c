// One title for a process that has had several.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace isoprof {

using TitleCounts = std::map<std::string_view, uint64_t>;  // of samples; not empty

// The most words that nine tenths of the samples share, as in "postgres: shop orders ...". So a
// server that writes its state there is not called by one state. Failing that, the commonest title.
std::string UsualTitle(const TitleCounts& counts);

}  // namespace isoprof
