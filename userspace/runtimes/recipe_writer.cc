#include "runtimes/recipe_writer.h"

#include <functional>
#include <string_view>

namespace isoprof {

RecipeWriter::Label RecipeWriter::NewLabel() {
  places_.push_back(ISOPROF_RECIPE_STEPS);
  return {static_cast<uint8_t>(places_.size() - 1)};
}

void RecipeWriter::Push(int kind, Cell to, Cell a, Cell b, int64_t value, Label jump, int bytes) {
  steps_.push_back({.kind = static_cast<uint8_t>(kind),
                    .to = to.number,
                    .a = a.number,
                    .b = b.number,
                    .size = static_cast<uint8_t>(bytes),
                    .jump = jump.number,
                    .value = static_cast<uint64_t>(value)});
}

isoprof_recipe RecipeWriter::Finish() const {
  isoprof_recipe recipe{};
  if (steps_.size() > ISOPROF_RECIPE_STEPS || cell_count_ > ISOPROF_RECIPE_CELLS) return recipe;
  for (size_t i = 0; i < steps_.size(); ++i) {
    recipe.steps[i] = steps_[i];
    recipe.steps[i].jump = places_[steps_[i].jump];
  }
  const std::string_view bytes(reinterpret_cast<const char*>(recipe.steps), sizeof recipe.steps);
  recipe.id = std::hash<std::string_view>()(bytes) | 1;
  return recipe;
}

}  // namespace isoprof
