// The one interpreter of recipes, which runs in BPF, in the signal handler and in the recorder.
//
// It reads no memory itself. It works in turns, each of a few steps and at most one read, which its
// caller makes in the way that is safe there. Any bytes are a harmless recipe: all indexes are
// masked, and the turns are limited.
#pragma once

#include "bpf/capture.h"
#include "bpf/recipe.h"

// The parts of a run's words, after its cells.
enum {
  ISOPROF_WINDOW_STARTS_AT = ISOPROF_RECIPE_CELLS + ISOPROF_RECIPE_BLOCK,
  ISOPROF_WINDOWS_AT = ISOPROF_WINDOW_STARTS_AT + (int)ISOPROF_WINDOWS,
  ISOPROF_FINDINGS_AT = ISOPROF_WINDOWS_AT + (int)ISOPROF_WINDOWS * ISOPROF_WINDOW_BYTES / 8,
  ISOPROF_MEMO_AT = ISOPROF_FINDINGS_AT + (int)ISOPROF_MAX_FINDINGS,
  ISOPROF_RECIPE_SPAN = 2 * ISOPROF_MEMO_WORDS,  // a power of two that reaches into the memo
};

// One thread at a time may use it. It starts as zeros.
struct isoprof_recipe_run {
  uint64_t slot;  // the caller sets it
  uint64_t thread_pointer;
  uint64_t stack_end;
  uint64_t stack_top;  // 0 unless the recipe has set it
  uint64_t salt;       // keeps the memos of processes apart
  uint32_t next;       // step
  uint32_t count;      // of findings
  // The read that it has stopped at. If that fails, the word `undone` becomes 0.
  uint64_t from;
  uint32_t to;
  uint32_t undone;
  uint32_t on_failure;
  // One array, so that BPF's verifier can see that any read fits.
  uint64_t words[ISOPROF_MEMO_AT + (int)ISOPROF_MEMO_WORDS];
};

// Keeps the compiler from dropping or moving a check that BPF's verifier needs to see.
#define ISOPROF_AS_IS(value) __asm__ volatile("" : "+r"(value))

#ifdef __bpf__
#define ISOPROF_AS_A_LOOP _Pragma("nounroll")
#define ISOPROF_UNROLLED _Pragma("unroll")
#else
#define ISOPROF_AS_A_LOOP
#define ISOPROF_UNROLLED
#endif

// As volatile, the loop cannot become a call of memset.
static inline void isoprof_recipe_clear(volatile uint64_t* words, int count) {
  ISOPROF_UNROLLED
  for (int i = 0; i < count; ++i) words[i] = 0;
}

static inline void isoprof_recipe_begin(struct isoprof_recipe_run* run, uint64_t id, uint32_t pid,
                                        uint64_t thread_pointer, uint64_t stack_end) {
  isoprof_recipe_clear(run->words, ISOPROF_WINDOWS_AT);
  run->thread_pointer = thread_pointer;
  run->stack_end = stack_end;
  run->stack_top = 0;
  run->salt = (id + pid) * 0x9e3779b97f4a7c15;
  run->next = 0;
  run->words[ISOPROF_FINDINGS_AT] = id;
  run->count = 1;
}

static inline uint64_t* isoprof_recipe_cell(struct isoprof_recipe_run* run, uint64_t number) {
  ISOPROF_AS_IS(number);
  return &run->words[number % ISOPROF_RECIPE_CELLS];
}

static inline uint64_t isoprof_recipe_sum(struct isoprof_recipe_run* run,
                                          const struct isoprof_step* step) {
  return *isoprof_recipe_cell(run, step->b) * (int64_t)step->scale + step->value;
}

// Null if there is no room for a list of cells and so many more words.
static inline uint64_t* isoprof_recipe_room(struct isoprof_recipe_run* run, uint64_t more) {
  uint64_t count = run->count;
  ISOPROF_AS_IS(count);
  if (count > ISOPROF_MAX_FINDINGS) return 0;
  ISOPROF_AS_IS(more);
  return count + more + ISOPROF_RECIPE_LIST <= ISOPROF_MAX_FINDINGS
             ? &run->words[ISOPROF_FINDINGS_AT + count]
             : 0;
}

// An entry is its key xor its value.
static inline uint64_t* isoprof_recipe_memo(struct isoprof_recipe_run* run, uint64_t key) {
  ISOPROF_AS_IS(key);
  return &run->words[ISOPROF_MEMO_AT + (key >> 32) % ISOPROF_MEMO_WORDS];
}

static inline uint64_t isoprof_recipe_digest(struct isoprof_recipe_run* run, uint64_t list) {
  uint64_t mixed = *isoprof_recipe_cell(run, list) * 0x9e3779b97f4a7c15 +
                   *isoprof_recipe_cell(run, list >> 8) * 0xc2b2ae3d27d4eb4f +
                   *isoprof_recipe_cell(run, list >> 16) * 0xff51afd7ed558ccd +
                   *isoprof_recipe_cell(run, list >> 24) * 0xc4ceb9fe1a85ec53;
  mixed = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
  mixed ^= mixed >> 29;
  return mixed >> 2 | (uint64_t)1 << 63;
}

// What a step or a turn may give, beside the size of the read that is due.
enum { ISOPROF_RECIPE_GOES_ON = 0, ISOPROF_RECIPE_ENDS = -1, ISOPROF_RECIPE_RARE = -2 };

static inline int isoprof_recipe_ask(struct isoprof_recipe_run* run, uint64_t from, uint32_t size,
                                     uint32_t to, uint32_t undone) {
  run->from = from;
  run->to = to;
  run->undone = undone;
  return (int)size;
}

static inline int isoprof_recipe_peek(struct isoprof_recipe_run* run, uint64_t* to, uint64_t from) {
  const uint64_t start = from - from % ISOPROF_WINDOW_BYTES;
  const uint32_t window = from / ISOPROF_WINDOW_BYTES % ISOPROF_WINDOWS;
  // The low bit tells a window at the address 0 from none.
  if (run->words[ISOPROF_WINDOW_STARTS_AT + window] == (start | 1)) {
    *to = run->words[ISOPROF_WINDOWS_AT + from / 8 % (ISOPROF_WINDOWS * ISOPROF_WINDOW_BYTES / 8)];
    return ISOPROF_RECIPE_GOES_ON;
  }
  run->words[ISOPROF_WINDOW_STARTS_AT + window] = start | 1;
  return isoprof_recipe_ask(run, start, ISOPROF_WINDOW_BYTES,
                            ISOPROF_WINDOWS_AT + window * (ISOPROF_WINDOW_BYTES / 8),
                            ISOPROF_WINDOW_STARTS_AT + window);
}

static inline int isoprof_recipe_excerpt(struct isoprof_recipe_run* run, uint64_t from,
                                         uint64_t size, uint64_t most) {
  if (size > most) size = most;
  uint64_t* room = isoprof_recipe_room(run, (size + 7) / 8);
  if (!room) return ISOPROF_RECIPE_GOES_ON;
  room[0] = ISOPROF_EXCERPT_MARK + size;
  room[1] = from;
  const uint32_t at = ISOPROF_FINDINGS_AT + run->count;
  run->count += 2 + (size + 7) / 8;
  return isoprof_recipe_ask(run, from, size, at + 2, at + 1);
}

static inline int isoprof_recipe_keep(struct isoprof_recipe_run* run, uint64_t list,
                                      uint32_t count) {
  uint64_t* room = isoprof_recipe_room(run, 0);
  if (!room) return ISOPROF_RECIPE_ENDS;
  for (int i = 0; i < ISOPROF_RECIPE_LIST; ++i) room[i] = *isoprof_recipe_cell(run, list >> 8 * i);
  run->count += (count - 1) % ISOPROF_RECIPE_LIST + 1;
  return ISOPROF_RECIPE_GOES_ON;
}

static inline int isoprof_recipe_part(struct isoprof_recipe_run* run, uint64_t id) {
  uint64_t* room = isoprof_recipe_room(run, 0);
  if (!room) return ISOPROF_RECIPE_ENDS;
  room[0] = ISOPROF_PART_MARK;
  room[1] = id;
  run->count += 2;
  isoprof_recipe_clear(run->words, ISOPROF_RECIPE_CELLS);
  return ISOPROF_RECIPE_GOES_ON;
}

static inline int isoprof_recipe_rare_step(struct isoprof_recipe_run* run,
                                           const struct isoprof_step* step,
                                           const struct isoprof_capture* capture) {
  const uint64_t a = *isoprof_recipe_cell(run, step->a);
  const uint64_t sum = isoprof_recipe_sum(run, step);
  uint64_t* to = isoprof_recipe_cell(run, step->to);
  switch (step->kind) {
    case ISOPROF_STEP_REGISTER:
      *to = capture->registers[step->value % 32];
      break;
    case ISOPROF_STEP_THREAD:
      *to = run->thread_pointer;
      break;
    case ISOPROF_STEP_SLOT:
      *to = run->slot;
      break;
    case ISOPROF_STEP_STACK_END:
      *to = run->stack_end;
      break;
    case ISOPROF_STEP_TOP:
      run->stack_top = a + sum;
      break;
    case ISOPROF_STEP_EXCERPT:
      return isoprof_recipe_excerpt(run, a, sum, (uint64_t)step->size * ISOPROF_EXCERPT_UNIT);
    case ISOPROF_STEP_REMEMBER:
      *isoprof_recipe_memo(run, a ^ run->salt) = a ^ run->salt ^ sum;
      break;
    case ISOPROF_STEP_RECALL:
      *to = *isoprof_recipe_memo(run, a ^ run->salt) ^ a ^ run->salt;
      break;
    case ISOPROF_STEP_PART:
      return isoprof_recipe_part(run, step->value);
    default:
      return ISOPROF_RECIPE_ENDS;
  }
  return ISOPROF_RECIPE_GOES_ON;
}

static inline int isoprof_recipe_has_seen(struct isoprof_recipe_run* run, uint64_t key) {
  uint64_t* entry = isoprof_recipe_memo(run, key ^ run->salt);
  if (*entry == (key ^ run->salt) || run->count > ISOPROF_MAX_FINDINGS / 4) return 1;
  *entry = key ^ run->salt;
  return 0;
}

// Where returns are guarded against speculation, a call costs as much as several steps. So these
// run in one loop, which leaves the rest out to keep the verifier's work small.
static inline int isoprof_recipe_common_steps(struct isoprof_recipe_run* run,
                                              const struct isoprof_recipe* recipe) {
  uint64_t next = run->next;
  int size = ISOPROF_RECIPE_GOES_ON;
  ISOPROF_AS_A_LOOP
  for (int steps = 0; steps < ISOPROF_STEPS_OF_TURN; ++steps) {
    ISOPROF_AS_IS(next);
    if (next >= ISOPROF_RECIPE_STEPS) return ISOPROF_RECIPE_ENDS;
    const struct isoprof_step* step = &recipe->steps[next++];
    const uint64_t a = *isoprof_recipe_cell(run, step->a);
    const uint64_t sum = isoprof_recipe_sum(run, step);
    const int kind = step->kind;
    if (kind == ISOPROF_STEP_PEEK) {
      size = isoprof_recipe_peek(run, isoprof_recipe_cell(run, step->to), a + sum);
      if (size == ISOPROF_RECIPE_GOES_ON) continue;
      --next;
    } else if (kind == ISOPROF_STEP_IF_EQUAL) {
      if ((a == sum) != step->size) next = step->jump;
      continue;
    } else if (kind == ISOPROF_STEP_IF_ANY) {
      if (((a & sum) != 0) != step->size) next = step->jump;
      continue;
    } else if (kind == ISOPROF_STEP_ADD) {
      *isoprof_recipe_cell(run, step->to) = a + sum;
      continue;
    } else if (kind == ISOPROF_STEP_MASK) {
      *isoprof_recipe_cell(run, step->to) = a & sum;
      continue;
    } else if (kind == ISOPROF_STEP_IF_BELOW) {
      if ((a < sum) != step->size) next = step->jump;
      continue;
    } else if (kind == ISOPROF_STEP_DIGEST) {
      *isoprof_recipe_cell(run, step->to) = isoprof_recipe_digest(run, step->value);
      continue;
    } else if (kind == ISOPROF_STEP_IF_SEEN) {
      if (isoprof_recipe_has_seen(run, a)) next = step->jump;
      continue;
    } else if (kind == ISOPROF_STEP_KEEP) {
      size = isoprof_recipe_keep(run, step->value, step->size);
      if (size == ISOPROF_RECIPE_GOES_ON) continue;
    } else if (kind == ISOPROF_STEP_READ) {
      const uint32_t cell = step->to % ISOPROF_RECIPE_CELLS;
      run->words[cell] = 0;
      size = isoprof_recipe_ask(run, a + sum, (step->size - 1U) % (ISOPROF_RECIPE_BLOCK * 8) + 1,
                                cell, cell);
    } else {
      run->next = next;
      run->on_failure = step->jump;
      return ISOPROF_RECIPE_RARE;
    }
    run->on_failure = step->jump;
    break;
  }
  run->next = next;
  return size;
}

// Takes the steps of one turn. Returns ISOPROF_RECIPE_ENDS, or the size of the read that is due.
static inline int isoprof_recipe_turn(struct isoprof_recipe_run* run,
                                      const struct isoprof_recipe* recipe,
                                      const struct isoprof_capture* capture) {
  const int size = isoprof_recipe_common_steps(run, recipe);
  if (size != ISOPROF_RECIPE_RARE) return size;
  uint64_t last = run->next - 1;
  ISOPROF_AS_IS(last);
  return last < ISOPROF_RECIPE_STEPS ? isoprof_recipe_rare_step(run, &recipe->steps[last], capture)
                                     : ISOPROF_RECIPE_ENDS;
}

// Where the read that is due goes.
static inline uint64_t* isoprof_recipe_target(struct isoprof_recipe_run* run) {
  uint64_t to = run->to;
  ISOPROF_AS_IS(to);
  return &run->words[to < ISOPROF_MEMO_AT ? to : 0];
}

// `failed` has all bits set or none. Without a branch, the verifier has one path through its loop.
static inline void isoprof_recipe_end_read(struct isoprof_recipe_run* run, uint64_t failed) {
  run->words[run->undone % ISOPROF_RECIPE_SPAN] &= ~failed;
  run->next = (run->next & ~failed) | (run->on_failure & failed);
}

#ifdef __cplusplus
// Runs a recipe that has begun. `read(to, from, size)` returns whether it could read all of that.
template <typename Read>
void isoprof_recipe_follow(isoprof_recipe_run& run, const isoprof_recipe& recipe,
                           const isoprof_capture& capture, Read read) {
  for (int turns = 0; turns < ISOPROF_TURNS_OF_TICK; ++turns) {
    const int size = isoprof_recipe_turn(&run, &recipe, &capture);
    if (size == ISOPROF_RECIPE_ENDS) return;
    if (size > 0 && !read(isoprof_recipe_target(&run), run.from, size))
      isoprof_recipe_end_read(&run, UINT64_MAX);
  }
}
#endif
