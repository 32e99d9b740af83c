// What the unwinder needs to know of a process's code, address by address, in a form so compact
// that a warm frame costs one lookup and two loads.
#pragma once

#include <cstdint>
#include <optional>

#include "base/flat_map.h"
#include "model/capture.h"
#include "unwind/machine.h"
#include "unwind/rule.h"

namespace isoprof {

// Whatever a CodeMap keeps of an address. The unwinder only passes it on.
struct CodePlace;

struct CodeSite {
  enum class Step : uint8_t {
    kNotCode,
    kNotLoaded,  // code whose rule is not in memory yet
    kNoRule,     // follow the frame pointer
    kFromSp,     // the offsets below say all that a plain step needs
    kFromFp,
    kByRule,
    kOutermost,
  };

  // `rule` may be null, and must outlive the site.
  static CodeSite Of(const FrameRule* rule, Arch arch);

  const FrameRule* rule = nullptr;
  CodePlace* place = nullptr;  // carried along for the caller, to save it a second lookup
  int32_t cfa_offset = 0;
  int16_t return_offset = 0;  // from the CFA
  int16_t fp_offset = 0;      // from the CFA; 0 if the frame pointer is unchanged
  Step step = Step::kNotCode;
};

class CodeMap {
 public:
  virtual ~CodeMap() = default;

  // The result is valid until the next call.
  const CodeSite& At(uint64_t address) {
    const CodeSite* site = sites_.Find(address);
    return site ? *site : Miss(address);
  }

  // Where the function around `address` starts, if that is known.
  virtual std::optional<uint64_t> FunctionStart(uint64_t /*address*/) { return std::nullopt; }

  // For a site without a rule: one that was inferred from the code, or that a runtime has logged.
  // It is valid until the capture has been unwound.
  virtual const FrameRule* SpareRule(uint64_t /*address*/, bool /*interrupted*/) { return nullptr; }
  // For such a site too: moves `at` to the caller, if a runtime knows how its frame is laid out.
  virtual std::optional<PointerStep> StepOut(const Capture&, bool /*is_leaf*/, Cursor& /*at*/) {
    return std::nullopt;
  }
  // Whether it is compiled code, of which nothing says that it keeps a frame pointer.
  virtual bool MayLackFramePointer(uint64_t /*address*/) { return false; }

  // Whether it lies past the start of a function that a runtime has compiled.
  virtual bool IsInsideGeneratedFunction(uint64_t /*address*/) { return false; }

  // A function may have code of several tiers.
  virtual bool IsSameFunction(uint64_t a, uint64_t b) {
    return FunctionStart(a) == FunctionStart(b);
  }

 protected:
  // For when the code at some address has changed.
  void DropSites() { sites_.Clear(); }

 private:
  virtual CodeSite Resolve(uint64_t address) = 0;
  const CodeSite& Miss(uint64_t address);

  FlatMap<CodeSite> sites_;
};

}  // namespace isoprof
