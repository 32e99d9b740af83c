// Finds all the code of one function. GCC moves what seldom runs to a part of its own, which has
// its own unwind entry and, unless the file is stripped, a name that ends in ".cold".
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/binary.h"

namespace isoprof {

// `all` is sorted, as Binary::FunctionRanges() gives it.
std::optional<FunctionRange> RangeAround(const std::vector<FunctionRange>& all, uint64_t address);

// The part around `address`, and those that it jumps into. It is empty without an unwind entry.
std::vector<FunctionRange> PartsOfFunction(Binary& binary, uint64_t address);

}  // namespace isoprof
