// How one interpreter's functions are read. Only errands use a Describer, one at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bpf/recipe.h"
#include "compat/process.h"
#include "runtimes/scripts/chains.h"
#include "runtimes/target_memory.h"
#include "symbols/binary.h"

namespace isoprof {

// What one function may bring. Longer names and larger tables are left unread.
constexpr uint64_t kLongestScriptName = 4096;
constexpr uint64_t kLargestLineTable = 4 << 20;

struct ScriptFunction {
  struct Line {
    uint32_t position;  // it holds from here to the next one
    uint32_t line;
  };

  // Positions must rise.
  void AddLine(uint64_t position, int64_t line);
  uint32_t LineAt(uint64_t position) const;

  NamedFrame frame;  // without a name, it is not shown
  std::vector<Line> lines;
  uint64_t end = 0;       // of its positions
  bool is_whole = false;  // else its name is known, and not all the rest
  uint64_t code = 0;      // the address of its instructions, where they lie apart from it
  uint64_t handler = 0;   // in threaded code, the native address of its first instruction
};

// The registers in which a recipe for a fingerprint is given its function.
enum { kAddressRegister, kContextRegister, kExtraRegister };

class Describer {
 public:
  virtual ~Describer() = default;

  // It keeps one word: the key that a tick would give the function now.
  virtual isoprof_recipe FingerprintRecipe() const = 0;
  // `memory` is first what the tick has copied. If that is not enough, it is the process's own, and
  // the result counts if the function has its fingerprint before and after.
  virtual std::optional<ScriptFunction> Read(TargetMemory& memory, const SeenFrame& seen) = 0;
  // Adds what lies elsewhere. Nothing vouches for `memory` here.
  virtual void Complete(ScriptFunction&, TargetMemory& /*memory*/, const FileView&,
                        const SeenFrame&, uint64_t /*context*/) {}
};

}  // namespace isoprof
