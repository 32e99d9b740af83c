// The steps that find a VM's thread-local variable. Its offset depends on how the program was
// linked and loaded, so it is found by its value, and then remembered.
#pragma once

#include <functional>
#include <string_view>

#include "runtimes/recipe_writer.h"

namespace isoprof {

// Leaves the variable in `value`, or ends the recipe. `check(on_failure)` writes the steps that
// tell whether `value` can be it.
inline void WriteThreadSlot(RecipeWriter& write, Cell value, std::string_view name,
                            const std::function<void(StepLabel)>& check) {
  constexpr int64_t kMostBytes = 16 << 10;
  const Cell pointer = write.NewCell(), key = write.NewCell(), distance = write.NewCell();
  const Cell next = write.NewCell();
  const StepLabel search = write.NewLabel(), is_sure = write.NewLabel(), look = write.NewLabel();
  write.ThreadPointer(pointer);
  write.Set(key, static_cast<int64_t>(std::hash<std::string_view>()(name)));
  write.Digest(key, {key});
  write.Recall(distance, key);
  write.IfNotBelow(distance, kMostBytes, search);
  write.Peek(value, pointer, distance * -1, search);
  // While a new thread's variable is still null, a search may find the value on the stack below it.
  // So a place is sure only once it has served twice. Its distance is then odd, and means the same
  // word.
  write.IfAny(distance, 1, is_sure);
  write.IfEqual(value, 0, search);
  write.Add(distance, distance, -1);
  write.Place(is_sure);
  // A thread that is not the VM's has a null there. Any other value that fails starts a search.
  write.IfEqual(value, 0, kEnd);
  write.Jump(look);

  write.Place(search);
  write.Add(next, next, 8);
  write.IfNotBelow(next, kMostBytes, kEnd);
  write.Set(distance, next);
  write.Peek(value, pointer, distance * -1, kEnd);
  write.IfBelow(value, 1 << 16, search);
  write.Place(look);
  check(search);
  write.Remember(key, distance);
}

}  // namespace isoprof
