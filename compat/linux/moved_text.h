// A program may copy its own code into anonymous memory at the same address, to get huge pages.
#pragma once

#include <cstdint>
#include <optional>

#include "model/mapping.h"

namespace isoprof {

// The mapping that `anonymous` has taken the place of, if its neighbours belong to one file, and it
// holds the bytes that the file has between them. It reads the file and the process's memory.
std::optional<Mapping> FindMovedText(uint32_t pid, const Mapping& before, const Mapping& anonymous,
                                     const Mapping& after);

}  // namespace isoprof
