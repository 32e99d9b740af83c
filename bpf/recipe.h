// A recipe says what to read of a VM at the tick, before it changes. It is a list of steps over a
// few cells, so it can follow a path, walk a list or an array, or scan, and no sampler has code for
// any one runtime.
#pragma once

#include "bpf/integers.h"

enum {
  ISOPROF_RECIPE_STEPS = 224,
  ISOPROF_RECIPE_CELLS = 64,
  ISOPROF_RECIPE_BLOCK = 16,  // the most cells that one step fills
  ISOPROF_RECIPE_LIST = 4,    // the most cells that one step keeps or digests
  ISOPROF_STEPS_OF_TURN = 8,
  ISOPROF_TURNS_OF_TICK = 12288,
  ISOPROF_WINDOWS = 16,
  ISOPROF_WINDOW_BYTES = 256,
  ISOPROF_EXCERPT_UNIT = 256,
  ISOPROF_MEMO_WORDS = 8192,
};

// Below, `a`, `b` and `to` stand for the cells of those numbers, and `sum` for b * scale + value.
// All cells start as zeros. A step that cannot read jumps, and its cells may then hold anything.
enum {
  ISOPROF_STEP_STOP,
  ISOPROF_STEP_REGISTER,   // to = the register `value`, in DWARF numbering
  ISOPROF_STEP_THREAD,     // to = the thread pointer
  ISOPROF_STEP_STACK_END,  // to = where the sampler believes that the stack ends
  ISOPROF_STEP_TOP,        // the stack is to be copied up to a + sum instead
  ISOPROF_STEP_ADD,        // to = a + sum
  ISOPROF_STEP_MASK,       // to = a & sum
  ISOPROF_STEP_READ,       // reads `size` bytes at a + sum into the cells from `to` on
  // to = the aligned word at a + sum. One read serves all the words near it.
  ISOPROF_STEP_PEEK,
  // Appends the `sum` bytes at a to the findings, or `size` units if that is less.
  ISOPROF_STEP_EXCERPT,
  ISOPROF_STEP_KEEP,      // appends `size` cells, whose numbers are the bytes of `value`
  ISOPROF_STEP_DIGEST,    // to = a hash of four such cells, whose top bits are 10
  ISOPROF_STEP_IF_EQUAL,  // jumps if a == sum, or with a `size` of 1 if not
  ISOPROF_STEP_IF_BELOW,  // the same for a < sum
  ISOPROF_STEP_IF_ANY,    // the same for a & sum
  // The memo outlasts a tick, but forgets at will. Its keys are digests.
  ISOPROF_STEP_REMEMBER,  // stores `sum` under the key a
  ISOPROF_STEP_RECALL,    // to = what is under the key a, or else any value
  // Jumps if the key a has been here before, or if the findings are already a quarter full.
  ISOPROF_STEP_IF_SEEN,
  ISOPROF_STEP_PART,  // another reader's recipe begins, whose id is `value`
  ISOPROF_STEP_SLOT,  // to = the address of the thread's slot in the region, or 0
};

struct isoprof_step {
  uint8_t kind;
  uint8_t to;
  uint8_t a;
  uint8_t b;
  uint8_t size;
  uint8_t jump;  // the number of a step
  int16_t scale;
  uint64_t value;
};

struct isoprof_recipe {
  uint64_t id;  // the first of its findings; 0 for no recipe
  struct isoprof_step steps[ISOPROF_RECIPE_STEPS];
};
