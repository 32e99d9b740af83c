// The code that one process has mapped, as of the capture that is being unwound.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "model/mapping.h"
#include "recorder/jit_code.h"
#include "recorder/modules.h"
#include "unwind/code_map.h"

namespace isoprof {

// A site outside any module has no location: what lies there can change without a new mapping.
class AddressSpace final : public CodeMap {
 public:
  explicit AddressSpace(Modules& modules) : modules_(modules) {}

  // Replaces whatever it overlaps. `module` is null for anonymous memory.
  void Map(const Mapping& mapping, std::shared_ptr<LoadedModule> module);
  // Whether it covers unknown addresses, and replaces nothing but anonymous memory with the same.
  bool WouldFillGap(const Mapping& mapping) const;
  // `look` may map more, and says whether it did.
  void OnUnknownAddress(std::function<bool()> look) { look_ = std::move(look); }
  JitCode& generated() { return generated_; }
  // The code that a jitdump or perf map tells of, or null.
  void SetLogged(JitCode* logged) { logged_ = logged; }
  std::optional<uint64_t> FunctionStart(uint64_t address) override;
  bool IsInsideGeneratedFunction(uint64_t address) override;
  void Clear();
  void InheritFrom(const AddressSpace& parent);

 private:
  struct Range {
    uint64_t end = 0;
    uint64_t start_of_file = 0;  // the address that offset 0 of the file would have
    std::shared_ptr<LoadedModule> module;
  };

  CodeSite Resolve(uint64_t address) override;
  void SplitAt(uint64_t address);
  const Range* RangeAt(uint64_t address) const;

  Modules& modules_;
  JitCode generated_;
  JitCode* logged_ = nullptr;
  std::function<bool()> look_;
  std::map<uint64_t, Range> ranges_;  // by start
};

}  // namespace isoprof
