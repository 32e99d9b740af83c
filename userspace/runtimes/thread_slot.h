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
  const Cell limit = write.NewCell();
  const StepLabel look = write.NewLabel(), next = write.NewLabel();
  write.ThreadPointer(pointer);
  write.Set(key, static_cast<int64_t>(std::hash<std::string_view>()(name)));
  write.Digest(key, {key});
  write.Recall(distance, key);
  write.IfBelow(distance, kMostBytes, look);
  write.Set(distance, 0);
  write.Set(limit, kMostBytes);

  write.Place(next);
  write.Add(distance, distance, 8);
  write.IfNotBelow(distance, limit, kEnd);
  write.Place(look);
  write.Peek(value, pointer, distance * -1, kEnd);
  write.IfBelow(value, 1 << 16, next);
  check(next);
  write.Remember(key, distance);
}

}  // namespace isoprof
