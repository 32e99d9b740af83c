// Binary for ELF, the format of Linux.
#pragma once

#include "symbols/binary.h"
#include "symbols/binary_bytes.h"

namespace isoprof {

Result<std::unique_ptr<Binary>> OpenElf(const BinaryBytes& bytes, const std::string& path,
                                        FileOpener opener);

}  // namespace isoprof
