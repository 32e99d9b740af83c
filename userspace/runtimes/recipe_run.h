// Follows a recipe in the recorder, on memory as it is now.
#pragma once

#include <memory>
#include <span>

#include "bpf/recipe_steps.h"
#include "runtimes/target_memory.h"

namespace isoprof {

class RecipeRun {
 public:
  // The findings are valid until the next call. The stack ends where that of `capture` does.
  std::span<const uint64_t> Follow(const isoprof_recipe& recipe, TargetMemory& memory,
                                   uint64_t thread_pointer, const isoprof_capture& capture = {}) {
    isoprof_recipe_begin(run_.get(), recipe.id, capture.pid, thread_pointer,
                         capture.stack_address + capture.stack_size);
    isoprof_recipe_follow(*run_, recipe, capture, [&](void* to, uint64_t from, size_t size) {
      return memory.Read(from, {static_cast<char*>(to), size});
    });
    return {run_->words + ISOPROF_FINDINGS_AT, run_->count};
  }

 private:
  const std::unique_ptr<isoprof_recipe_run> run_ = std::make_unique<isoprof_recipe_run>();
};

}  // namespace isoprof
