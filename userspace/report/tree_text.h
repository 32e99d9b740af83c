// Cuts a call tree down to what a person can read, and draws it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/summary.h"

namespace isoprof {

// The `limit` heaviest rows (0 for all), which are again a tree in the same order.
std::vector<TreeRow> HeaviestCalls(const std::vector<TreeRow>& tree, size_t limit);

// Without a limit, it shows the calls that take 1% of `whole_weight`, and shortens long chains.
// An inverted tree is one of callers.
std::string TreeText(const std::vector<TreeRow>& tree, bool inverted, const Measure& measure,
                     int64_t whole_weight, std::optional<size_t> limit, size_t width);

// Where the code is, in a few characters: its module, or else its file.
std::string ShortPlace(const CodeName& code);
// With a suffix only if that place does not tell the function from its namesakes.
std::string_view NameBesidePlace(const CodeName& code);

}  // namespace isoprof
