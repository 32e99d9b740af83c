// Dart's binaries hold more than their ELF headers show.
#pragma once

#include <array>
#include <memory>

#include "runtimes/runtime.h"

namespace isoprof::dart {

// What the file of a VM says.
struct VmFile final : RuntimeFacts {
  // Null for a snapshot.
  static std::shared_ptr<const VmFile> Of(const Binary& binary);

  Arch arch = Arch::kUnknown;
  bool has_jit = false;
  FileSection text;
  FileSection constants;
  std::array<FileSection, 3> variables;  // in the order of their addresses
};

// Whether `dart compile exe` has made it.
bool IsDartExecutable(const std::string& path);

// Returns whether the file is a Dart VM, an AOT snapshot or a compiled executable. If so, `binary`
// is replaced by one that also knows the VM's own symbol file and the snapshot's code.
bool OpenDartFile(const RuntimeFile& file, std::unique_ptr<Binary>& binary);

}  // namespace isoprof::dart
