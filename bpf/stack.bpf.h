// Finds the live part of the current thread's stack, and copies it.
#pragma once

#include "bpf/capture.h"
#include "bpf/registers.bpf.h"

enum {
  PAGE = 4096,  // the smallest page of any supported CPU
  // A top that is further above the stack pointer than this belongs to some other stack.
  MAX_STACK_DISTANCE = 64 << 20,
};

static __always_inline uint64_t nearer(uint64_t distance, uint64_t from, uint64_t top) {
  // Unsigned: a top below `from` comes out as very far.
  return top - from < distance ? top - from : distance;
}

// How far above `from` the thread's stack ends, or MAX_STACK_DISTANCE if that is not known.
static __always_inline uint64_t distance_to_top_of(struct task_struct* task, uint64_t from,
                                                   uint64_t slot_bottom, uint64_t slot_top) {
  if (slot_top != 0) {
    return from + RED_ZONE < slot_bottom ? MAX_STACK_DISTANCE
                                         : nearer(MAX_STACK_DISTANCE, from, slot_top);
  }

  const uint64_t distance = nearer(MAX_STACK_DISTANCE, from, task->mm->start_stack + 16);
  // C libraries keep a thread's control block at the top of its stack.
  return nearer(distance, from, thread_pointer(task));
}

// The two functions below are global so that the verifier checks each once, not once a path.

__noinline int distance_to_top(uint64_t from, uint64_t slot_bottom, uint64_t slot_top) {
  return distance_to_top_of(bpf_get_current_task_btf(), from, slot_bottom, slot_top);
}

__noinline int distance_to_gap(uint64_t from) {
  uint64_t distance = PAGE - from % PAGE;
  for (int i = 1; i < ISOPROF_MAX_FOREIGN_STACK_BYTES / PAGE; ++i, distance += PAGE) {
    char byte;
    if (bpf_probe_read_user(&byte, 1, (void*)(from + distance)) != 0) break;
  }
  return distance;
}

// One page that is not resident fails a whole read, so a stack is then copied page by page. Each of
// these functions copies up to `size` bytes or its number of pages, and leaves zeros for what it
// cannot read. There are several, since a global function takes memory of only one size.

struct room_of_1 {
  char bytes[2 * PAGE];
};

__noinline int copy_1_pages(struct room_of_1* to, uint64_t from, int64_t size) {
  uint64_t past_start = from % PAGE;
  OPAQUE(past_start);
  past_start &= PAGE - 1;
  if (!to || size <= 0) return 0;
  bpf_probe_read_user(to->bytes, PAGE - past_start, (void*)from);
  bpf_probe_read_user(to->bytes + (PAGE - past_start), past_start,
                      (void*)(from - past_start + PAGE));
  return 0;
}

#define DEFINE_COPY_OF_PAGES(count, part)                                                        \
  struct room_of_##count {                                                                       \
    char bytes[((count) + 1) * PAGE];                                                            \
  };                                                                                             \
  __noinline int copy_##count##_pages(struct room_of_##count* to, uint64_t from, int64_t size) { \
    if (size <= 0) return 0;                                                                     \
    _Pragma("unroll") for (int done = 0; done < (count)*PAGE; done += (part)*PAGE) {             \
      if (to) copy_##part##_pages((void*)(to->bytes + done), from + done, size - done);          \
    }                                                                                            \
    return 0;                                                                                    \
  }
DEFINE_COPY_OF_PAGES(8, 1)
DEFINE_COPY_OF_PAGES(64, 8)

// `to` has room for `room` + PAGE bytes. `room` is a constant, and `size` is at most that.
static __always_inline void copy_stack(char* to, uint64_t from, uint64_t size, uint64_t room,
                                       uint32_t* flags) {
  if (bpf_probe_read_user(to, size, (void*)from) == 0) return;
  *flags |= ISOPROF_CAPTURE_HOLES;
  const uint64_t step = (room < 8 * PAGE ? 1 : room < 64 * PAGE ? 8 : 64) * PAGE;
#pragma unroll
  for (uint64_t done = 0; done < room; done += step) {
    if (step == PAGE) copy_1_pages((void*)(to + done), from + done, size - done);
    if (step == 8 * PAGE) copy_8_pages((void*)(to + done), from + done, size - done);
    if (step == 64 * PAGE) copy_64_pages((void*)(to + done), from + done, size - done);
  }
}
