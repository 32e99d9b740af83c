// Follows a recipe for a capture, and says how much room its findings need.
#pragma once

#include "bpf/plan.bpf.h"
#include "bpf/recipe.bpf.h"

// One for each CPU and caller. A run is too large for a map that the kernel keeps by CPU.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(uint32_t));
  __uint(value_size, sizeof(struct isoprof_recipe_run));
} runs SEC(".maps");

static __always_inline struct isoprof_recipe_run* run_of(uint32_t caller) {
  const uint32_t key =
      bpf_get_smp_processor_id() * (settings.wall || settings.faults ? 2 : 1) + caller;
  return bpf_map_lookup_elem(&runs, &key);
}

// As a recipe is told it.
static __always_inline uint64_t stack_end_of(const struct plan* plan) {
  return plan->from +
         (plan->distance < MAX_STACK_DISTANCE ? plan->distance : ISOPROF_MAX_FOREIGN_STACK_BYTES);
}

static __always_inline void aim_at_top_of(const struct isoprof_recipe_run* run, struct plan* plan) {
  const uint64_t distance = run->stack_top - plan->from;
  if (distance < MAX_STACK_DISTANCE) plan->distance = distance;
}

static __always_inline int fit_among_frames(uint64_t found, uint64_t frame_bytes) {
  return found <= FEW_FRAMES_BYTES - FINDINGS_AMONG_FRAMES && frame_bytes <= FINDINGS_AMONG_FRAMES;
}

// Follows the target's recipe, if it has one, which may change the plan. Returns how much room the
// stack needs, with the findings that go there.
__noinline int find_with_recipe(struct isoprof_bpf_record* record, struct plan* plan,
                                uint32_t caller) {
  if (is_null(record) || is_null(plan)) return 0;
  record->findings.count = 0;
  struct isoprof_recipe_run* run = has_recipes ? run_of(caller) : 0;
  if (!run) return plan->size;
  run->slot = plan->slot.address;
  if (!follow_recipe(run, &record->capture, stack_end_of(plan))) return plan->size;
  const uint64_t found = run->count * 8;
  const uint64_t beside = fit_among_frames(found, plan->frame_bytes) ? 0 : found;
  aim_at_top_of(run, plan);
  fit_stack(plan, ISOPROF_MAX_STACK_BYTES - (beside ? ALL_FINDINGS_BYTES : 0));
  record->findings.count = run->count;
  record->capture.flags = plan->flags | ISOPROF_CAPTURE_FINDINGS;
  record->capture.stack_size = plan->size;
  if (beside == 0) return plan->size;
  const uint64_t larger = plan->size > beside ? plan->size : beside;
  return larger + (larger < ALL_FINDINGS_BYTES ? larger : ALL_FINDINGS_BYTES);
}
