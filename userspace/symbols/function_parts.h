// Finds all the code of one function. GCC moves what seldom runs to a part of its own, which has
// its own unwind entry and, unless the file is stripped, a name that ends in ".cold".
#pragma once

#include <cstdint>
#include <vector>

#include "symbols/binary.h"

namespace isoprof {

// The part around `address`, and those that it jumps into. It is empty without an unwind entry.
std::vector<FunctionRange> PartsOfFunction(Binary& binary, uint64_t address);

}  // namespace isoprof
