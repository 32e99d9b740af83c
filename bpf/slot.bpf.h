// Reads the current thread's slot from its process's region, by a bounded probe on its tid.
#pragma once

#include "bpf/kernel.bpf.h"
#include "bpf/slot_rules.h"

#define REGION_OFFSET(member) __builtin_offsetof(struct isoprof_region, member)

struct slot_copy {
  uint64_t address;  // 0 if the thread has no slot
  uint32_t unread;   // it may have one, which could not be read
  struct isoprof_slot_state state;
  struct isoprof_isolate_state isolate;
};

// `task` is a constant null for the current thread, since only a program that may sleep can read
// another.
static __always_inline long read_user(struct task_struct* task, void* to, uint32_t size,
                                      uint64_t from) {
  return task ? bpf_copy_from_user_task(to, size, (void*)from, task, 0)
              : bpf_probe_read_user(to, size, (void*)from);
}

// `slot` starts as zeros.
static __always_inline int read_slot_of(struct task_struct* task, struct slot_copy* slot,
                                        uint64_t region, uint32_t tid) {
  uint64_t bucket[ISOPROF_BUCKET_SIZE];
  const uint64_t bucket_address =
      region + REGION_OFFSET(directory) + tid % ISOPROF_BUCKETS * sizeof bucket;
  slot->unread = read_user(task, bucket, sizeof bucket, bucket_address) != 0;
  int i = 0;
  while (i < ISOPROF_BUCKET_SIZE && bucket[i] >> 32 != tid) ++i;
  if (i == ISOPROF_BUCKET_SIZE) return 0;

  const uint64_t address =
      region + REGION_OFFSET(slots) + bucket[i] % ISOPROF_MAX_SLOTS * sizeof(struct isoprof_slot);
  read_user(task, &slot->state, sizeof slot->state, address);
  if (slot->state.magic != ISOPROF_SLOT_MAGIC || slot->state.tid != tid) {
    *slot = (struct slot_copy){.unread = 1};
    return 0;
  }
  slot->address = address;
  if (slot->state.isolate == 0) return 0;
  const uint64_t index = slot->state.isolate % ISOPROF_MAX_ISOLATES;
  read_user(task, &slot->isolate, sizeof slot->isolate,
            (region + REGION_OFFSET(isolates) + index * sizeof(struct isoprof_isolate_entry)));
  return 0;
}

// Global, so that the verifier checks it once.
__noinline int read_slot(struct slot_copy* slot, uint64_t region, uint32_t tid) {
  return slot ? read_slot_of(0, slot, region, tid) : 0;
}
