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

struct pages {
  char bytes[16 * PAGE];
};

// A failed read leaves zeros.
static __always_inline void copy_each_page(char* to, uint64_t from, uint64_t size, uint64_t room) {
  for (uint64_t done = 0; done < room; done += PAGE) {
    OPAQUE(done);
    if (done >= size) break;
    bpf_probe_read_user(to + done, PAGE, (void*)(from + done));
  }
}

// The verifier follows every turn of a loop. This spares it most of them.
__noinline int copy_pages(struct pages* to, uint64_t from, uint64_t size) {
  if (to) copy_each_page(to->bytes, from, size, sizeof *to);
  return 0;
}

// `to` has room for `room` + PAGE bytes, and `size` is at most `room`. Returns capture flags.
static __always_inline uint32_t copy_stack(char* to, uint64_t from, uint64_t size, uint64_t room) {
  if (bpf_probe_read_user(to, size, (void*)from) == 0) return 0;
  // One page that is not resident fails the whole read.
  uint64_t first = from % PAGE;
  OPAQUE(first);
  first = PAGE - (first & (PAGE - 1));
  bpf_probe_read_user(to, first, (void*)from);
  uint64_t rest = size > first ? size - first : 0;
  OPAQUE(rest);
  if (room < sizeof(struct pages)) {
    copy_each_page(to + first, from + first, rest, room);
    return ISOPROF_CAPTURE_HOLES;
  }
  for (uint64_t done = 0; done < room; done += sizeof(struct pages)) {
    OPAQUE(done);
    if (done >= rest) break;
    copy_pages((struct pages*)(to + first + done), from + first + done, rest - done);
  }
  return ISOPROF_CAPTURE_HOLES;
}
