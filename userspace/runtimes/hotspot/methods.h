// Reads the names and lines of Java methods. It runs in errands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtimes/hotspot/layout.h"
#include "runtimes/survey/site.h"

namespace isoprof::hotspot {

// Both are empty if no symbol is there.
std::string TextOfSymbol(TargetMemory& memory, const Layout& layout, uint64_t symbol);
std::string TextInPool(TargetMemory& memory, const Layout& layout, uint64_t pool, uint32_t index);

class Method {
 public:
  // Nothing if no method lies there.
  static std::optional<Method> At(TargetMemory& memory, const Layout& layout, uint64_t address);

  // It tells this method from one that had its place before its class was unloaded.
  uint64_t identity() const { return MixWords({HashOf(class_), HashOf(name_), HashOf(types_)}); }
  // Nothing if the address is not among its bytecodes.
  std::optional<uint32_t> IndexOf(uint64_t bytecode) const;
  // Without an index among its bytecodes, the call has no line.
  SurveyedCall CallAt(std::optional<uint32_t> index, SharedFunctions& functions) const;

 private:
  Method(TargetMemory& memory, const Layout& layout) : memory_(memory), layout_(layout) {}

  // Returns the line of that bytecode, and the method's first.
  std::pair<uint32_t, uint32_t> Lines(uint32_t index) const;
  std::string File() const;

  TargetMemory& memory_;
  const Layout& layout_;
  uint64_t constant_ = 0;  // its ConstMethod
  uint64_t pool_ = 0;
  uint64_t holder_ = 0;
  uint32_t code_size_ = 0;
  std::string class_;  // as in "java/util/HashMap"
  std::string name_;
  std::string types_;  // as in "(I[J)V"
};

}  // namespace isoprof::hotspot
