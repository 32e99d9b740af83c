// The machine code that V8 has compiled from JavaScript.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtimes/v8/heap.h"

namespace isoprof::v8 {

struct Code {
  enum class Kind : uint8_t { kBaseline, kOptimized, kOther };

  Kind kind = Kind::kOther;
  uint64_t object = 0;
  uint64_t start = 0;
};

// The code that holds the address now.
std::optional<Code> FindCode(Heap& heap, uint64_t address);

struct InlinedCall {
  uint64_t shared = 0;
  int32_t offset = -1;       // in its script; -1 if unknown
  bool hides_calls = false;  // it has inlined others, but V8 has not kept where they run
};

// The functions that optimized code runs at the address, the innermost first. The last is the one
// that was compiled, and is the only one where V8 keeps no positions.
std::vector<InlinedCall> FindInlinedCalls(Heap& heap, const Code& code, uint64_t address);

}  // namespace isoprof::v8
