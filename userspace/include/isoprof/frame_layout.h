/* Says once where a VM keeps its frames, so that it need not tell of any call. isoprof.h includes
 * this, and takes a layout in isoprof_options.
 *
 * At each sample, the sampler follows these paths from the thread's root (isoprof_set_frame_root).
 * It reads as a debugger would, so a bad pointer costs frames of that sample and nothing else. The
 * thread may be interrupted between any two of its stores.
 */
#ifndef ISOPROF_FRAME_LAYOUT_H_
#define ISOPROF_FRAME_LAYOUT_H_

#include <stddef.h>
#include <stdint.h>

/* A path from one object to a value. Each offset but the last leads to a pointer, which is
 * followed, and must be aligned. At the last one lies the value, a number without a sign. A path
 * that meets a null pointer gives 0. All the fields of a layout may have 32 offsets together. */
typedef struct isoprof_field {
  uint16_t count; /* of offsets; 0 if the VM has no such field */
  uint16_t bytes; /* of the value: 1, 2, 4 or 8, or 0 to take its address, as of an array */
  int32_t offsets[5];
  uint64_t mask; /* the bits of the value that count; 0 for all */
} isoprof_field;

/* frame->closure->function is
 *   ISOPROF_FIELD(sizeof(void*), offsetof(Frame, closure), offsetof(Closure, function)) */
#define ISOPROF_FIELD(bytes, ...) ISOPROF_FIELD_BITS(0, bytes, __VA_ARGS__)
#define ISOPROF_FIELD_BITS(mask, bytes, ...) \
  { ISOPROF_EXPAND_(ISOPROF_SIXTH_(__VA_ARGS__, 5, 4, 3, 2, 1, 0)), bytes, {__VA_ARGS__}, mask }
#define ISOPROF_SIXTH_(a, b, c, d, e, count, ...) count
#define ISOPROF_EXPAND_(tokens) tokens

enum {
  /* A pc points past the instruction that is under way. */
  ISOPROF_PC_IS_NEXT = 1,
  /* The loop keeps its pc in a local variable, and stores it only for calls. The newest frame then
   * gets its line from a register that points into its code, or none. */
  ISOPROF_PC_IS_LOCAL = 2
};

typedef struct isoprof_frame_layout {
  size_t size;

  /* From the root. Without this field, the root is the one fiber. */
  isoprof_field fiber; /* the one that runs */

  /* From a fiber. Its frames are a list, which takes `newest_frame` and `caller`. Or they are an
   * array, which takes `oldest_frame`, `frame_size`, and `frame_count` or `newest_frame`. */
  isoprof_field resumer; /* the fiber that waits for it, whose frames are shown as its callers */
  isoprof_field newest_frame;
  isoprof_field oldest_frame;
  isoprof_field frame_count;

  /* From a frame. */
  isoprof_field caller;    /* null in the oldest */
  isoprof_field is_native; /* a frame in which this is not 0 is left out */
  isoprof_field
      is_entry; /* not 0 if it has a new call of `loop`; so has the callee of a native one */
  isoprof_field function; /* without this field, the frame stands for its function too */
  isoprof_field line;     /* for a VM that keeps the line itself, and else: */
  isoprof_field pc;       /* an address in `code`, or without that field an instruction's number */

  /* From a function. It must not change while it has frames. A text without a length ends in a NUL.
   */
  isoprof_field name; /* the address of its text; without one it is "(anonymous)" */
  isoprof_field name_length;
  isoprof_field file;
  isoprof_field file_length;
  isoprof_field first_line;
  isoprof_field code;              /* the address of its first instruction */
  isoprof_field instruction_count; /* `lines` needs it */
  /* The address of a number for each instruction. With a `line_size` of 2 or 4 that is its line.
   * With 1 it is the signed change from the line before, which starts at `first_line`. */
  isoprof_field lines;
  /* The address of pairs of 32-bit numbers, by rising first: an instruction and its line. Without
   * `lines`, each holds up to the next. With them, it corrects their line at that instruction. */
  isoprof_field line_marks;
  isoprof_field line_mark_count;

  int32_t frame_size;        /* negative if newer frames have lower addresses */
  uint32_t instruction_size; /* default 1 */
  uint32_t line_size;        /* default 4 */
  uint32_t flags;
  /* The native function that runs the frames. They are shown inside it, and not at all while the
   * thread is in no call of it. Without it, a frame that lies on the native stack is shown there,
   * and any other at the leaf. */
  void (*loop)(void);
} isoprof_frame_layout;

#endif /* ISOPROF_FRAME_LAYOUT_H_ */
