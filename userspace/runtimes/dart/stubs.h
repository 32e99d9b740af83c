// The names of the JIT's stubs. No object has them: they stand in a table among the VM's variables,
// which is found by its shape. It runs in an errand.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "runtimes/dart/dart_files.h"
#include "runtimes/dart/heap.h"

namespace isoprof::dart {

// By the address of each one's Code, which never moves. `entry` is the Code of the stub through
// which the VM calls Dart.
std::map<uint64_t, std::string> FindStubs(const Heap& heap, const VmFile& file, uint64_t bias,
                                          uint64_t entry);

}  // namespace isoprof::dart
