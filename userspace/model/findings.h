// The parts of a capture's findings. bpf/capture.h gives their form.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace isoprof {

// A piece of the target's memory, as it was at the tick.
struct Excerpt {
  bool Holds(uint64_t at) const { return at - address < bytes.size(); }

  uint64_t address = 0;
  std::string_view bytes;
};

// If `words` start with an excerpt, this takes it off and returns true. One that could not be read
// has no bytes.
bool TakeExcerpt(std::span<const uint64_t>& words, Excerpt& excerpt);
std::vector<Excerpt> ExcerptsOf(std::span<const uint64_t> findings);

// What one recipe has found, beginning with its id. Empty if the capture lacks that recipe.
std::span<const uint64_t> FindingsOf(std::span<const uint64_t> findings, uint64_t recipe_id);

}  // namespace isoprof
