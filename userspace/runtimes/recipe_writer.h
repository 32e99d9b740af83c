// Writes a recipe step by step. bpf/recipe.h says what each step does.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "bpf/recipe.h"

namespace isoprof {

// Cells that are made one after the other are neighbours, so one step can fill several.
struct Cell {
  uint8_t number = 0;
};
// Nothing may be written to it.
constexpr Cell kZero{0};

struct StepLabel {
  uint8_t number = 0;
};
constexpr StepLabel kEnd{0};

// cell * scale + value, as in `count * 8 + 16`.
struct Sum {
  constexpr Sum(int64_t constant = 0) : value(constant) {}  // NOLINT
  constexpr Sum(Cell of) : cell(of) {}                      // NOLINT

  Cell cell;
  int16_t scale = 1;
  int64_t value = 0;
};

constexpr Sum operator+(Sum sum, int64_t more) { return sum.value += more, sum; }
constexpr Sum operator*(Cell cell, int scale) {
  Sum sum(cell);
  return sum.scale = static_cast<int16_t>(scale), sum;
}

// `bits` of the field at this offset, where they are in its aligned word.
constexpr int64_t InWord(int offset, int64_t bits) { return bits << offset % 8 * 8; }

// The cells into which one step has read a part of a structure.
class Fields {
 public:
  Fields(Cell first, int from) : first_(first), from_(from) {}
  // The aligned word that holds the byte at this offset.
  Cell operator[](int offset) const {
    return {static_cast<uint8_t>(first_.number + (offset - from_) / 8)};
  }

 private:
  Cell first_;
  int from_;
};

class RecipeWriter {
 public:
  using Label = StepLabel;

  Cell NewCell() { return {static_cast<uint8_t>(cell_count_++)}; }
  // Returns the first of enough cells for the largest read.
  Cell NewBlock();
  Label NewLabel();
  // The label stands for the next step.
  void Place(Label label) { places_[label.number] = steps_.size(); }
  Label Here();

  void Register(Cell to, unsigned number) { Push(ISOPROF_STEP_REGISTER, to, {}, number); }
  void ThreadPointer(Cell to) { Push(ISOPROF_STEP_THREAD, to, {}, {}); }
  void Slot(Cell to) { Push(ISOPROF_STEP_SLOT, to, {}, {}); }
  void StackEnd(Cell to) { Push(ISOPROF_STEP_STACK_END, to, {}, {}); }
  void SetStackTop(Sum top) { Push(ISOPROF_STEP_TOP, {}, {}, top); }

  void Set(Cell to, Sum value) { Add(to, kZero, value); }
  void Add(Cell to, Cell a, Sum more) { Push(ISOPROF_STEP_ADD, to, a, more); }
  void Mask(Cell to, Cell from, Sum mask) { Push(ISOPROF_STEP_MASK, to, from, mask); }
  void Digest(Cell to, std::initializer_list<Cell> cells);
  // Adds the `size` bytes at `at`, which is aligned, and the rest of their last word. It changes
  // those two cells and `spare`.
  void DigestText(Cell to, Cell at, Cell size, int most, Cell spare, Label on_failure);

  void Read(Cell to, Cell base, Sum offset, Label on_failure, uint8_t bytes = 8) {
    Push(ISOPROF_STEP_READ, to, base, offset, on_failure, bytes);
  }
  // Reads from the lowest of the offsets to the highest.
  Fields ReadFields(Cell block, Cell base, std::initializer_list<int> offsets, Label on_failure);
  void Peek(Cell to, Cell base, Sum offset, Label on_failure) {
    Push(ISOPROF_STEP_PEEK, to, base, offset, on_failure);
  }
  // The recipe goes on even if there is no room for it, or it cannot be read.
  void Excerpt(Cell from, Sum size, int most);
  void Keep(std::initializer_list<Cell> cells);
  // That cell and its next neighbours.
  void KeepFrom(Cell first, int count);

  void IfEqual(Cell a, Sum b, Label to) { Push(ISOPROF_STEP_IF_EQUAL, {}, a, b, to); }
  void IfUnequal(Cell a, Sum b, Label to) { Push(ISOPROF_STEP_IF_EQUAL, {}, a, b, to, 1); }
  void IfBelow(Cell a, Sum b, Label to) { Push(ISOPROF_STEP_IF_BELOW, {}, a, b, to); }
  void IfNotBelow(Cell a, Sum b, Label to) { Push(ISOPROF_STEP_IF_BELOW, {}, a, b, to, 1); }
  void IfAny(Cell a, int64_t bits, Label to) { Push(ISOPROF_STEP_IF_ANY, {}, a, bits, to); }
  void IfNone(Cell a, int64_t bits, Label to) { Push(ISOPROF_STEP_IF_ANY, {}, a, bits, to, 1); }
  void Jump(Label to) { IfEqual(kZero, 0, to); }

  void Remember(Cell key, Sum value) { Push(ISOPROF_STEP_REMEMBER, {}, key, value); }
  void Recall(Cell to, Cell key) { Push(ISOPROF_STEP_RECALL, to, key, {}); }
  void IfSeen(Cell key, Label to) { Push(ISOPROF_STEP_IF_SEEN, {}, key, {}, to); }

  // Equal steps give equal ids. It is no recipe, with the id 0, if it has too many steps or cells.
  isoprof_recipe Finish() const;

 private:
  void Push(int kind, Cell to, Cell a, Sum sum, Label jump = kEnd, int size = 0);

  std::vector<isoprof_step> steps_;
  std::vector<size_t> places_{ISOPROF_RECIPE_STEPS};
  int cell_count_ = 1;
  bool fits_ = true;
};

// One recipe that follows each of these in turn. Its id is 0 if they do not fit, or there are none.
isoprof_recipe JoinRecipes(std::span<const isoprof_recipe* const> recipes);

}  // namespace isoprof
