// Binary for Mach-O, the format of macOS. All code there keeps frame pointers, so the only rule
// that it gives is the root's. A module is one mapping that starts at its header with offset 0, so
// its offsets and its addresses are the same, also in a fat file.
#pragma once

#include "symbols/binary.h"
#include "symbols/binary_bytes.h"

namespace isoprof {

// Of a fat file it takes the part for `preferred`.
Result<std::unique_ptr<Binary>> OpenMachO(const BinaryBytes& bytes, const std::string& path,
                                          Arch preferred);
Result<std::unique_ptr<Binary>> OpenLoadedMachO(const BinaryBytes& memory, const std::string& path);

}  // namespace isoprof
