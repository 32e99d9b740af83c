// Reads CPython's objects: strings, code, and the attributes of an instance.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtimes/cpython/layout.h"

namespace isoprof::cpython {

// Positions are bytes from the first instruction.
void ReadLineTable(std::string_view table, int version, ScriptFunction& function);

class Objects {
 public:
  Objects(const Layout& layout, TargetMemory& memory) : at_(layout), memory_(memory) {}

  // As UTF-8.
  std::optional<std::string> String(uint64_t string);
  std::optional<ScriptFunction> Code(uint64_t code);
  // The name of the Thread whose method runs in this frame. Empty unless it is that thread's.
  std::string NameOfThread(uint64_t frame, uint32_t local_tid);

 private:
  uint64_t Attribute(uint64_t instance, std::string_view name);

  const Layout& at_;
  TargetMemory& memory_;
};

}  // namespace isoprof::cpython
