// Names an address of an AOT snapshot by its symbols and DWARF, as the JIT's code would be named.
#pragma once

#include <cstdint>
#include <string>

#include "symbols/binary.h"

namespace isoprof::dart {

constexpr char kIsolateCodeSymbol[] = "_kDartIsolateSnapshotInstructions";

class SnapshotNames {
 public:
  // `snapshot` must outlive this. `path` is that of the file which holds it.
  SnapshotNames(Binary& snapshot, const std::string& path);

  AddressName Name(uint64_t address) const;

 private:
  Binary& snapshot_;
  const std::string module_;
  const uint64_t isolate_code_;  // only the VM's stubs lie before it
};

}  // namespace isoprof::dart
