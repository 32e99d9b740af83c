// What is read of V8 at the tick. A frame holds a closure, and the collector may have moved or
// freed that when the recorder looks. So the recipe notes each closure's function, with a
// fingerprint that a later read must match.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "bpf/recipe.h"
#include "runtimes/v8/layout.h"

namespace isoprof::v8 {

// `isolate_slot` is where a thread keeps its isolate, from the thread pointer. Until that is known,
// the recipe can only start from the frame pointer, which native code may have put to other use.
isoprof_recipe WriteRecipe(const Layout& layout, std::optional<int64_t> isolate_slot);

struct Sighting {
  // A builtin or a function of the embedder has no source.
  bool has_source() const {
    return static_cast<uint32_t>(fingerprint) != UINT32_MAX && fingerprint >> 32 != UINT32_MAX;
  }

  uint64_t closure = 0;      // a JSFunction
  uint64_t shared = 0;       // its SharedFunctionInfo; 0 if the recipe did not get to it
  uint64_t fingerprint = 0;  // two halves: the function's number in its script, and an id
};

// The findings of either recipe.
class Tick {
 public:
  enum class State : uint8_t { kOther, kCollecting, kCompiling };

  Tick() = default;
  // `findings` start with the recipe's id, and must outlive this.
  explicit Tick(std::span<const uint64_t> findings);

  uint64_t thread_pointer() const { return thread_pointer_; }
  uint64_t isolate() const { return isolate_; }
  static State StateOf(uint16_t value);
  State state() const { return StateOf(isolate_ == 0 ? 0 : state_); }
  // For a thread that is in no isolate: words of which some may point into the one that it helps.
  std::span<const uint64_t> hints() const { return isolate_ == 0 ? words_ : words_.first(0); }
  // Quickest if the closures are asked for from the leaf up.
  Sighting Find(uint64_t closure);

 private:
  uint64_t thread_pointer_ = 0;
  uint64_t isolate_ = 0;
  uint16_t state_ = 0;
  std::span<const uint64_t> words_;
  size_t last_ = 0;
};

}  // namespace isoprof::v8
