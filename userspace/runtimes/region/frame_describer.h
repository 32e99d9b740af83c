// Reads the name, the file and the lines of a function, by the paths of a VM's frame layout.
#pragma once

#include "isoprof/frame_layout.h"
#include "runtimes/scripts/describer.h"

namespace isoprof::described {

class LayoutDescriber final : public Describer {
 public:
  explicit LayoutDescriber(const isoprof_frame_layout& layout) : at_(layout) {}

  isoprof_recipe FingerprintRecipe() const override;
  std::optional<ScriptFunction> Read(TargetMemory& memory, const SeenFrame& seen) override;

 private:
  bool ReadLines(TargetMemory& memory, uint64_t address, ScriptFunction& function) const;

  const isoprof_frame_layout at_;
};

}  // namespace isoprof::described
