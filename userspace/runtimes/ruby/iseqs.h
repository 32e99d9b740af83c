// Reads Ruby's functions: their labels, files and lines, and the classes of methods.
#pragma once

#include <optional>
#include <string>

#include "runtimes/ruby/layout.h"

namespace isoprof::ruby {

std::optional<std::string> ReadString(const Layout& layout, TargetMemory& memory, uint64_t string);

class IseqDescriber final : public Describer {
 public:
  explicit IseqDescriber(const Layout& layout) : at_(layout) {}

  isoprof_recipe FingerprintRecipe() const override;
  // Positions count the words of its instructions.
  std::optional<ScriptFunction> Read(TargetMemory& memory, const SeenFrame& seen) override;
  void Complete(ScriptFunction& function, TargetMemory& memory, const FileView&,
                const SeenFrame& seen, uint64_t) override;

 private:
  bool ReadLines(TargetMemory& memory, std::string_view body, ScriptFunction& function) const;
  // As in "Cart#", or empty.
  std::string PrefixOf(TargetMemory& memory, uint64_t owner) const;

  const Layout at_;
};

}  // namespace isoprof::ruby
