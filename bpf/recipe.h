// A recipe says what to read of a VM at the tick, before it changes. It is a list of steps over a
// few cells, so it can follow a path, walk a list or an array, or scan, and no sampler has code for
// any one runtime. This file has the one interpreter, which runs in BPF and in the signal handler.
//
// The interpreter reads no memory itself. It stops at each read, and its caller reads in the way
// that is safe there. Any bytes are a harmless recipe: all indexes are masked, and both the reads
// and the steps between two reads are limited.
#pragma once

#include "bpf/capture.h"
#include "bpf/integers.h"

enum {
  ISOPROF_RECIPE_STEPS = 64,
  ISOPROF_RECIPE_CELLS = 16,
  ISOPROF_RECIPE_BLOCK = 4,  // the most cells that one step fills or keeps
  ISOPROF_STEPS_BETWEEN_READS = 16,
  ISOPROF_READS_OF_TICK = 3072,
  // The verifier follows each of these, since no other task's memory can be read in a function.
  ISOPROF_READS_OF_SWEEP = 768,
};

// Below, `a`, `b` and `to` stand for the cells of those numbers. All cells start as zeros.
enum {
  ISOPROF_STEP_STOP,
  ISOPROF_STEP_REGISTER,  // to = the register `value`, in DWARF numbering
  ISOPROF_STEP_THREAD,    // to = the thread pointer
  ISOPROF_STEP_ADD,       // to = a + b + value
  ISOPROF_STEP_MASK,      // to = a & value
  // Reads `size` bytes at a + value into the cells from `to` on. If that fails, it jumps, and those
  // cells may hold anything.
  ISOPROF_STEP_READ,
  ISOPROF_STEP_KEEP,      // appends `size` bytes of the cells from `a` on to the findings
  ISOPROF_STEP_IF_EQUAL,  // jumps if a == b + value
  ISOPROF_STEP_IF_BELOW,  // jumps if a < b + value
};

struct isoprof_step {
  uint8_t kind;
  uint8_t to;
  uint8_t a;
  uint8_t b;
  uint8_t size;
  uint8_t jump;  // the number of a step
  uint8_t unused[2];
  uint64_t value;
};

struct isoprof_recipe {
  uint64_t id;  // the first of its findings; 0 for no recipe
  struct isoprof_step steps[ISOPROF_RECIPE_STEPS];
};

struct isoprof_recipe_run {
  uint64_t cells[ISOPROF_RECIPE_CELLS + ISOPROF_RECIPE_BLOCK];
  uint64_t thread_pointer;
  uint32_t next;   // step
  uint32_t count;  // of findings
  // The read that it has stopped at.
  uint64_t from;
  uint32_t to;
  uint32_t on_failure;
  uint64_t findings[ISOPROF_MAX_FINDINGS];
};

// Keeps the compiler from dropping or moving a check that BPF's verifier needs to see.
#define ISOPROF_AS_IS(value) __asm__ volatile("" : "+r"(value))

static inline void isoprof_recipe_begin(struct isoprof_recipe_run* run, uint64_t id,
                                        uint64_t thread_pointer) {
  __builtin_memset(run->cells, 0, sizeof run->cells);
  run->thread_pointer = thread_pointer;
  run->next = 0;
  run->findings[0] = id;
  run->count = 1;
}

static inline uint64_t* isoprof_recipe_cell(struct isoprof_recipe_run* run, uint64_t number) {
  ISOPROF_AS_IS(number);
  return &run->cells[number % ISOPROF_RECIPE_CELLS];
}

// Returns false if the findings are full.
static inline int isoprof_recipe_keep(struct isoprof_recipe_run* run, const uint64_t* cells,
                                      uint32_t size) {
  uint64_t count = run->count;
  ISOPROF_AS_IS(count);
  if (count > (uint64_t)ISOPROF_MAX_FINDINGS - ISOPROF_RECIPE_BLOCK) return 0;
  __builtin_memcpy(&run->findings[count], cells, ISOPROF_RECIPE_BLOCK * sizeof *cells);
  run->count += (size - 1) / 8 % ISOPROF_RECIPE_BLOCK + 1;
  return 1;
}

enum { ISOPROF_RECIPE_ENDS = 0, ISOPROF_RECIPE_GOES_ON = -1 };

// Returns one of the two values above, or the size of the read that is due.
static inline int isoprof_recipe_step(struct isoprof_recipe_run* run,
                                      const struct isoprof_recipe* recipe,
                                      const struct isoprof_capture* capture) {
  uint64_t number = run->next++;
  ISOPROF_AS_IS(number);
  if (number >= ISOPROF_RECIPE_STEPS) return ISOPROF_RECIPE_ENDS;
  const struct isoprof_step* step = &recipe->steps[number];
  const uint64_t* a = isoprof_recipe_cell(run, step->a);
  uint64_t* to = isoprof_recipe_cell(run, step->to);
  const uint64_t sum = *isoprof_recipe_cell(run, step->b) + step->value;
  switch (step->kind) {
    case ISOPROF_STEP_REGISTER:
      *to = capture->registers[step->value % 32];
      break;
    case ISOPROF_STEP_THREAD:
      *to = run->thread_pointer;
      break;
    case ISOPROF_STEP_ADD:
      *to = *a + sum;
      break;
    case ISOPROF_STEP_MASK:
      *to = *a & step->value;
      break;
    case ISOPROF_STEP_READ:
      run->from = *a + step->value;
      run->to = step->to;
      run->on_failure = step->jump;
      *to = 0;
      return (step->size - 1U) % (ISOPROF_RECIPE_BLOCK * 8) + 1;
    case ISOPROF_STEP_KEEP:
      return isoprof_recipe_keep(run, a, step->size) ? ISOPROF_RECIPE_GOES_ON : ISOPROF_RECIPE_ENDS;
    case ISOPROF_STEP_IF_EQUAL:
      if (*a == sum) run->next = step->jump;
      break;
    case ISOPROF_STEP_IF_BELOW:
      if (*a < sum) run->next = step->jump;
      break;
    default:
      return ISOPROF_RECIPE_ENDS;
  }
  return ISOPROF_RECIPE_GOES_ON;
}

#ifdef __cplusplus
// Runs a recipe that has begun. `read(to, from, size)` returns whether it could read all of that.
template <typename Read>
void isoprof_recipe_follow(isoprof_recipe_run& run, const isoprof_recipe& recipe,
                           const isoprof_capture& capture, Read read) {
  for (int reads = 0; reads < ISOPROF_READS_OF_TICK; ++reads) {
    int size = ISOPROF_RECIPE_GOES_ON;
    for (int steps = 0; steps < ISOPROF_STEPS_BETWEEN_READS && size < 0; ++steps)
      size = isoprof_recipe_step(&run, &recipe, &capture);
    if (size <= 0) return;
    if (!read(isoprof_recipe_cell(&run, run.to), run.from, size)) run.next = run.on_failure;
  }
}
#endif
