// Writes a recipe step by step. bpf/recipe.h says what each step does.
#pragma once

#include <cstdint>
#include <vector>

#include "bpf/recipe.h"

namespace isoprof {

class RecipeWriter {
 public:
  // Cells that are made one after the other are neighbours, so one step can fill or keep several.
  struct Cell {
    uint8_t number = 0;
  };
  struct Label {
    uint8_t number = 0;
  };
  static constexpr Cell kZero{0};
  static constexpr Label kEnd{0};

  Cell NewCell() { return {cell_count_++}; }
  Label NewLabel();
  // The label stands for the next step.
  void Place(Label label) { places_[label.number] = static_cast<uint8_t>(steps_.size()); }

  void Register(Cell to, unsigned number) { Push(ISOPROF_STEP_REGISTER, to, {}, {}, number); }
  void ThreadPointer(Cell to) { Push(ISOPROF_STEP_THREAD, to, {}, {}, 0); }
  void Copy(Cell to, Cell from) { Add(to, from, kZero); }
  void Add(Cell to, Cell a, Cell b, int64_t more = 0) { Push(ISOPROF_STEP_ADD, to, a, b, more); }
  void Mask(Cell to, Cell from, int64_t mask) { Push(ISOPROF_STEP_MASK, to, from, {}, mask); }
  void Read(Cell to, Cell base, int64_t offset, Label on_failure, uint8_t bytes = 8) {
    Push(ISOPROF_STEP_READ, to, base, {}, offset, on_failure, bytes);
  }
  void Keep(Cell first, uint8_t cells) {
    Push(ISOPROF_STEP_KEEP, {}, first, {}, 0, kEnd, cells * 8);
  }
  void IfEqual(Cell a, Cell b, int64_t more, Label to) {
    Push(ISOPROF_STEP_IF_EQUAL, {}, a, b, more, to);
  }
  void IfBelow(Cell a, Cell b, int64_t more, Label to) {
    Push(ISOPROF_STEP_IF_BELOW, {}, a, b, more, to);
  }
  void Jump(Label to) { IfEqual(kZero, kZero, 0, to); }

  // Equal steps give equal ids. It is no recipe, with the id 0, if it has too many steps or cells.
  isoprof_recipe Finish() const;

 private:
  void Push(int kind, Cell to, Cell a, Cell b, int64_t value, Label jump = kEnd, int bytes = 0);

  std::vector<isoprof_step> steps_;
  std::vector<uint8_t> places_{ISOPROF_RECIPE_STEPS};
  uint8_t cell_count_ = 1;
};

}  // namespace isoprof
