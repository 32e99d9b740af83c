// The tables in which HotSpot describes its own structures for debuggers.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>

#include "runtimes/runtime.h"
#include "runtimes/target_memory.h"

namespace isoprof::hotspot {

// What the file libjvm.so says.
struct Exports final : RuntimeFacts {
  // Null if it has no such tables.
  static std::shared_ptr<const Exports> Of(const Binary& binary);

  Arch arch = Arch::kUnknown;
  FileSection text;
  std::map<std::string, uint64_t> variables;
};

class VmStructs {
 public:
  VmStructs(TargetMemory& memory, const Exports& exports, uint64_t bias);

  // Of the first of these that the tables have. For "Type::field" that is its offset, or its
  // address if it is static. For "Type" it is the size.
  std::optional<uint64_t> Find(std::initializer_list<const char*> names) const;

 private:
  std::map<std::string, uint64_t> values_;
};

}  // namespace isoprof::hotspot
