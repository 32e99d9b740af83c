// Follows a target's recipe. Linux 5.15 has no helper for loops, and the verifier follows every
// turn of one. So the loops are short and nested, each in a global function that is checked once.
#pragma once

#include "bpf/recipe.h"
#include "bpf/registers.bpf.h"
#include "bpf/slot.bpf.h"
#include "bpf/targets.bpf.h"

enum { READS_OF_BATCH = 48 };

// Returns the size of the next read, or 0 at the end.
__noinline int step_to_read(struct isoprof_recipe_run* run, const struct isoprof_recipe* recipe,
                            const struct isoprof_capture* capture) {
  if (!run) return 0;
  OPAQUE(recipe);
  if (!recipe) return 0;
  OPAQUE(capture);
  if (!capture) return 0;
#pragma nounroll
  for (int steps = 0; steps < ISOPROF_STEPS_BETWEEN_READS; ++steps) {
    const int size = isoprof_recipe_step(run, recipe, capture);
    if (size >= 0) return size;
  }
  return 0;
}

// Returns whether the recipe has more to read. See read_user() for `task`.
static __always_inline int read_for_recipe(struct task_struct* task, int most_reads,
                                           struct isoprof_recipe_run* run,
                                           const struct isoprof_recipe* recipe,
                                           const struct isoprof_capture* capture) {
#pragma nounroll
  for (int reads = 0; reads < most_reads; ++reads) {
    uint64_t size = (uint32_t)step_to_read(run, recipe, capture);
    OPAQUE(size);
    if (size == 0 || size > ISOPROF_RECIPE_BLOCK * 8) return 0;
    const int64_t failed = read_user(task, isoprof_recipe_cell(run, run->to), size, run->from);
    // Without a branch, the verifier has one path through the loop.
    uint32_t mask = (int32_t)failed >> 31;
    OPAQUE(mask);
    run->next = (run->next & ~mask) | (run->on_failure & mask);
  }
  return 1;
}

__noinline int read_batch(struct isoprof_recipe_run* run, const struct isoprof_recipe* recipe,
                          const struct isoprof_capture* capture) {
  return run ? read_for_recipe(0, READS_OF_BATCH, run, recipe, capture) : 0;
}

// For the current thread. Returns the size of the findings in bytes.
__noinline int follow_recipe(struct isoprof_recipe_run* run,
                             const struct isoprof_capture* capture) {
  if (!run) return 0;
  OPAQUE(capture);
  if (!capture || capture->flags & ISOPROF_CAPTURE_NO_USER_STACK) return 0;
  const struct isoprof_recipe* recipe = recipe_of(capture->pid);
  if (!recipe) return 0;
  isoprof_recipe_begin(run, recipe->id, thread_pointer((void*)bpf_get_current_task()));
#pragma nounroll
  for (int batch = 0; batch < ISOPROF_READS_OF_TICK / READS_OF_BATCH; ++batch) {
    if (!read_batch(run, recipe, capture)) break;
  }
  return run->count * sizeof run->findings[0];
}
