// Reads Lua's functions: where each is defined, its lines, and the name that its source gives it.
#pragma once

#include <memory>
#include <string>

#include "runtimes/lua/layout.h"
#include "runtimes/lua/source_names.h"

namespace isoprof::lua {

// What a script's file has to be held against.
struct Origin {
  std::string working_folder;
  int64_t started_unix_ns = 0;
};

class ProtoDescriber final : public Describer {
 public:
  // An earlier errand of the same lane fills `origin`.
  ProtoDescriber(const Layout& layout, std::shared_ptr<const Origin> origin)
      : at_(layout), origin_(std::move(origin)) {}

  isoprof_recipe FingerprintRecipe() const override;
  // Positions count its instructions.
  std::optional<ScriptFunction> Read(TargetMemory& memory, const SeenFrame& seen) override;
  void Complete(ScriptFunction& function, TargetMemory& memory, const FileView& files,
                const SeenFrame& seen, uint64_t global) override;

 private:
  bool ReadLines(TargetMemory& memory, std::string_view proto, ScriptFunction& function) const;

  const Layout at_;
  const std::shared_ptr<const Origin> origin_;
  Definition in_file_;  // of the function that was last read, if a file has to name it
};

}  // namespace isoprof::lua
