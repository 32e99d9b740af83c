// The reader of one process that runs Dart: the JIT, an AOT snapshot or a compiled executable.
#pragma once

#include <memory>

#include "runtimes/dart/dart_launch.h"
#include "runtimes/vm_reader.h"

namespace isoprof::dart {

// Both arguments must outlive it.
std::unique_ptr<VmReader> MakeDartReader(VmHost& host, const DartAdditions& added);

}  // namespace isoprof::dart
