// Binary for PE, the format of Windows. A module is one mapping that starts at its load address
// with offset 0, so its offsets and its addresses are both RVAs.
#pragma once

#include "symbols/binary.h"
#include "symbols/binary_bytes.h"

namespace isoprof {

Result<std::unique_ptr<Binary>> OpenPe(const BinaryBytes& bytes, const std::string& path,
                                       FileOpener opener);

}  // namespace isoprof
