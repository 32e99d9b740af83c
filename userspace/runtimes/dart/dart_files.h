// Dart's binaries hold more than their ELF headers show.
#pragma once

#include <memory>

#include "runtimes/runtime.h"

namespace isoprof {

// Whether `dart compile exe` has made it.
bool IsDartExecutable(const std::string& path);

// Returns whether the file is a Dart VM, an AOT snapshot or a compiled executable. If so, `binary`
// is replaced by one that also knows the VM's own symbol file and the snapshot's code.
bool OpenDartFile(const RuntimeFile& file, std::unique_ptr<Binary>& binary);

}  // namespace isoprof
