// Follows a target's recipe. Linux 5.15 has no helper for loops, and the verifier follows every
// turn of one. So the loops are short and nested, each in a global function that is checked once.
#pragma once

#include "bpf/recipe_steps.h"
#include "bpf/registers.bpf.h"
#include "bpf/slot.bpf.h"
#include "bpf/targets.bpf.h"

enum { TURNS_OF_BATCH = 12, BATCHES_OF_ROUND = 32 };

// The compiler may OR two pointers to test both at once, which the verifier refuses.
static __always_inline int is_null(const void* pointer) {
  OPAQUE(pointer);
  return !pointer;
}

__noinline int step_to_read(struct isoprof_recipe_run* run, const struct isoprof_recipe* recipe,
                            const struct isoprof_capture* capture) {
  if (is_null(run) || is_null(recipe) || is_null(capture)) return ISOPROF_RECIPE_ENDS;
  return isoprof_recipe_turn(run, recipe, capture);
}

// Returns whether the recipe goes on. See read_user() for `task`.
static __always_inline int take_turn_of(struct task_struct* task, struct isoprof_recipe_run* run,
                                        const struct isoprof_recipe* recipe,
                                        const struct isoprof_capture* capture) {
  uint64_t size = (uint32_t)step_to_read(run, recipe, capture);
  OPAQUE(size);
  if (size > 255 * ISOPROF_EXCERPT_UNIT) return 0;
  if (size == 0) return 1;
  uint64_t failed =
      (int64_t)(int32_t)read_user(task, isoprof_recipe_target(run), size, run->from) >> 63;
  OPAQUE(failed);
  isoprof_recipe_end_read(run, failed);
  return 1;
}

__noinline int take_batch(struct isoprof_recipe_run* run, const struct isoprof_recipe* recipe,
                          const struct isoprof_capture* capture) {
  if (!run) return 0;
#pragma nounroll
  for (int turns = 0; turns < TURNS_OF_BATCH; ++turns) {
    if (!take_turn_of(0, run, recipe, capture)) return 0;
  }
  return 1;
}

__noinline int take_round(struct isoprof_recipe_run* run, const struct isoprof_recipe* recipe,
                          const struct isoprof_capture* capture) {
#pragma nounroll
  for (int batches = 0; batches < BATCHES_OF_ROUND; ++batches) {
    if (!take_batch(run, recipe, capture)) return 0;
  }
  return 1;
}

__noinline int begin_recipe(struct isoprof_recipe_run* run, uint64_t id, uint32_t pid,
                            uint64_t stack_end) {
  if (run)
    isoprof_recipe_begin(run, id, pid, thread_pointer(bpf_get_current_task_btf()), stack_end);
  return 0;
}

// For the current thread. Returns whether its process has a recipe. Linux 6.1 charges 32 bytes of
// the 512 of stack for each level of calls, and has none to spare for this one.
static __always_inline int follow_recipe(struct isoprof_recipe_run* run,
                                         const struct isoprof_capture* capture,
                                         uint64_t stack_end) {
  if (capture->flags & ISOPROF_CAPTURE_NO_USER_STACK) return 0;
  const struct isoprof_recipe* recipe = recipe_of(capture->pid);
  if (!recipe) return 0;
  begin_recipe(run, recipe->id, capture->pid, stack_end);
#pragma nounroll
  for (int round = 0; round < ISOPROF_TURNS_OF_TICK / TURNS_OF_BATCH / BATCHES_OF_ROUND; ++round) {
    if (!take_round(run, recipe, capture)) break;
  }
  return 1;
}
