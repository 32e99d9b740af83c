// Recognizes x64 epilogues from their code, since the unwind information describes only prologues.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "symbols/pe/pe_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

// If the function has freed its locals at `address`: how many registers it has yet to pop.
// `pushed` is what its prologue pushed, the last first, in the CPU's numbering. `address` may be
// the last byte of a call, which is no instruction, so the code must agree with the prologue.
std::optional<size_t> PopsLeftInEpilogue(const PeFile& file, FunctionRange function,
                                         std::span<const uint8_t> pushed, uint64_t address);

}  // namespace isoprof
