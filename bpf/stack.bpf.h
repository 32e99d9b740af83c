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

  const uint64_t distance =
      nearer(MAX_STACK_DISTANCE, from, BPF_CORE_READ(task, mm, start_stack) + 16);
  // C libraries keep a thread's control block at the top of its stack.
  return nearer(distance, from, thread_pointer(task));
}

// The two functions below are global so that the verifier checks each once, not once a path.

__noinline int distance_to_top(uint64_t from, uint64_t slot_bottom, uint64_t slot_top) {
  return distance_to_top_of((void*)bpf_get_current_task(), from, slot_bottom, slot_top);
}

__noinline int distance_to_gap(uint64_t from) {
  uint64_t distance = PAGE - from % PAGE;
  for (int i = 1; i < ISOPROF_MAX_FOREIGN_STACK_BYTES / PAGE; ++i, distance += PAGE) {
    char byte;
    if (bpf_probe_read_user(&byte, 1, (void*)(from + distance)) != 0) break;
  }
  return distance;
}

// Each of these copies page by page, up to `size` or its own number of pages. A failed read leaves
// zeros. A global function takes memory of only one size, and is verified once.
#define DEFINE_COPY_OF_PAGES(count, of_part, copy_part)                                        \
  struct pages_##count {                                                                       \
    char bytes[(count)*PAGE];                                                                  \
  };                                                                                           \
  __noinline int copy_##count##_pages(struct pages_##count* to, uint64_t from, int64_t size) { \
    _Pragma("unroll") for (int done = 0; done < (count)*PAGE; done += (of_part)*PAGE) {        \
      if (to && done < size) copy_part((void*)(to->bytes + done), from + done, size - done);   \
    }                                                                                          \
    return 0;                                                                                  \
  }

static __always_inline void copy_page(void* to, uint64_t from, int64_t size) {
  bpf_probe_read_user(to, PAGE, (void*)from);
}

DEFINE_COPY_OF_PAGES(2, 1, copy_page)
DEFINE_COPY_OF_PAGES(8, 2, copy_2_pages)
DEFINE_COPY_OF_PAGES(32, 8, copy_8_pages)
DEFINE_COPY_OF_PAGES(128, 32, copy_32_pages)

// `room` is one or two times the size of such a function's memory.
#define COPY_PAGES_IF_ROOM(count)                                                                 \
  if (room <= 2 * (count)*PAGE) {                                                                 \
    copy_##count##_pages((void*)to, from, rest);                                                  \
    if (room > (count)*PAGE)                                                                      \
      copy_##count##_pages((void*)(to + (count)*PAGE), from + (count)*PAGE, rest - (count)*PAGE); \
    return;                                                                                       \
  }

// `to` has room for `room` + PAGE bytes, and `size` is at most `room`.
static __always_inline void copy_stack(char* to, uint64_t from, uint64_t size, uint64_t room,
                                       uint32_t* flags) {
  if (bpf_probe_read_user(to, size, (void*)from) == 0) return;
  // One page that is not resident fails the whole read.
  *flags |= ISOPROF_CAPTURE_HOLES;
  uint64_t first = from % PAGE;
  OPAQUE(first);
  first = PAGE - (first & (PAGE - 1));
  bpf_probe_read_user(to, first, (void*)from);
  const int64_t rest = size - first;
  to += first;
  from += first;
  COPY_PAGES_IF_ROOM(2)
  COPY_PAGES_IF_ROOM(8)
  COPY_PAGES_IF_ROOM(32)
  COPY_PAGES_IF_ROOM(128)
}
