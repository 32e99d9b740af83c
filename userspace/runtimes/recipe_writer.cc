#include "runtimes/recipe_writer.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

namespace isoprof {
namespace {

int64_t ListOf(std::span<const Cell> cells) {
  int64_t list = 0;
  for (size_t i = 0; i < cells.size(); ++i) list |= int64_t{cells[i].number} << 8 * i;
  return list;
}

isoprof_recipe RecipeOf(const std::vector<isoprof_step>& steps) {
  isoprof_recipe recipe{};
  if (steps.empty() || steps.size() > ISOPROF_RECIPE_STEPS) return recipe;
  std::ranges::copy(steps, recipe.steps);
  const std::string_view bytes(reinterpret_cast<const char*>(recipe.steps), sizeof recipe.steps);
  recipe.id = std::hash<std::string_view>()(bytes) | 1;
  return recipe;
}

}  // namespace

Cell RecipeWriter::NewBlock() {
  return {static_cast<uint8_t>(std::exchange(cell_count_, cell_count_ + ISOPROF_RECIPE_BLOCK))};
}

StepLabel RecipeWriter::NewLabel() {
  places_.push_back(ISOPROF_RECIPE_STEPS);
  return {static_cast<uint8_t>(places_.size() - 1)};
}

StepLabel RecipeWriter::Here() {
  const Label label = NewLabel();
  Place(label);
  return label;
}

void RecipeWriter::Digest(Cell to, std::initializer_list<Cell> cells) {
  fits_ = fits_ && cells.size() <= ISOPROF_RECIPE_LIST;
  Push(ISOPROF_STEP_DIGEST, to, {}, ListOf(cells));
}

void RecipeWriter::DigestText(Cell to, Cell at, Cell size, int most, Cell spare, Label on_failure) {
  const Label is_short = NewLabel();
  IfBelow(size, most, is_short);
  Set(size, most);
  Place(is_short);
  const Cell end = size;
  Add(end, at, size);
  const Label next = Here();
  Peek(spare, at, 0, on_failure);
  Digest(to, {to, spare});
  Add(at, at, 8);
  IfBelow(at, end, next);
}

Fields RecipeWriter::ReadFields(Cell block, Cell base, std::initializer_list<int> offsets,
                                Label on_failure) {
  const int from = std::min(offsets) / 8 * 8;
  const int size = std::max(offsets) / 8 * 8 + 8 - from;
  fits_ = fits_ && size <= 8 * ISOPROF_RECIPE_BLOCK;
  Read(block, base, from, on_failure, static_cast<uint8_t>(size));
  return {block, from};
}

void RecipeWriter::Excerpt(Cell from, Sum size, int most) {
  const int units = (most + ISOPROF_EXCERPT_UNIT - 1) / ISOPROF_EXCERPT_UNIT;
  fits_ = fits_ && units <= UINT8_MAX;
  const Label next = NewLabel();
  Push(ISOPROF_STEP_EXCERPT, {}, from, size, next, units);
  Place(next);
}

void RecipeWriter::Keep(std::initializer_list<Cell> cells) {
  fits_ = fits_ && cells.size() <= ISOPROF_RECIPE_LIST;
  Push(ISOPROF_STEP_KEEP, {}, {}, ListOf(cells), kEnd, static_cast<int>(cells.size()));
}

void RecipeWriter::KeepFrom(Cell first, int count) {
  for (int done = 0; done < count; done += ISOPROF_RECIPE_LIST) {
    // Each byte of the list is one more than the last.
    const int64_t list = int64_t{first.number + done} * 0x01010101 + 0x03020100;
    Push(ISOPROF_STEP_KEEP, {}, {}, list, kEnd, std::min<int>(count - done, ISOPROF_RECIPE_LIST));
  }
}

void RecipeWriter::Push(int kind, Cell to, Cell a, Sum sum, Label jump, int size) {
  steps_.push_back({.kind = static_cast<uint8_t>(kind),
                    .to = to.number,
                    .a = a.number,
                    .b = sum.cell.number,
                    .size = static_cast<uint8_t>(size),
                    .jump = jump.number,
                    .scale = sum.scale,
                    .value = static_cast<uint64_t>(sum.value)});
}

isoprof_recipe RecipeWriter::Finish() const {
  if (!fits_ || cell_count_ > ISOPROF_RECIPE_CELLS) return {};
  std::vector<isoprof_step> steps = steps_;
  for (isoprof_step& step : steps)
    step.jump = static_cast<uint8_t>(std::min(places_[step.jump], steps.size()));
  return RecipeOf(steps);
}

isoprof_recipe JoinRecipes(std::span<const isoprof_recipe* const> recipes) {
  if (recipes.size() == 1) return *recipes[0];
  std::vector<isoprof_step> steps;
  for (const isoprof_recipe* recipe : recipes) {
    steps.push_back({.kind = ISOPROF_STEP_PART, .value = recipe->id});
    const size_t start = steps.size();
    for (const isoprof_step& step : recipe->steps) {
      if (step.kind == ISOPROF_STEP_STOP) break;
      steps.emplace_back(step).jump = static_cast<uint8_t>(step.jump + start);
    }
  }
  return RecipeOf(steps);
}

}  // namespace isoprof
