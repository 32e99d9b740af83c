// Names an address of an AOT snapshot by its symbols and DWARF, as the JIT's code would be named.
#pragma once

#include <cstdint>

#include "symbols/binary.h"

namespace isoprof::dart {

AddressName NameInSnapshot(Binary& snapshot, uint64_t address);

}  // namespace isoprof::dart
