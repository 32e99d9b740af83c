// Go's recipe. It tells the sampler where the stack ends, and keeps the goroutine's start and
// labels. While the thread is on another stack, as under cgo, it also copies the goroutine's,
// and while C has called Go, it copies the thread's.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/findings.h"
#include "runtimes/go/program.h"

namespace isoprof::go {

constexpr uint64_t kMostLabels = 8;
constexpr uint64_t kLongestLabel = 256;

isoprof_recipe WriteRecipe(const Layout& layout);

struct Tick {
  struct Text {
    uint64_t address = 0;
    uint64_t size = 0;
    std::string_view copy;  // shorter if its page was not resident
  };

  // `findings` start with the recipe's id, and must outlive this.
  explicit Tick(std::span<const uint64_t> findings);

  bool IsOnGoroutine(uint64_t sp) const { return sp >= low && sp < high; }

  // All are 0 if the thread has no goroutine.
  uint64_t goroutine = 0;
  uint64_t start = 0;
  uint64_t low = 0, high = 0;
  uint64_t saved_sp = 0, saved_pc = 0;
  uint64_t label_count = 0;
  std::vector<Text> labels;  // keys and values in turn
};

}  // namespace isoprof::go
