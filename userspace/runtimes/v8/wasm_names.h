// The names that a WebAssembly module gives its functions.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "runtimes/target_memory.h"

namespace isoprof::v8 {

// By function index, from the name section, and else from the exports. The module's bytes lie at
// `address`.
std::unordered_map<uint32_t, std::string> ReadWasmNames(TargetMemory& memory, uint64_t address,
                                                        uint64_t size);

}  // namespace isoprof::v8
