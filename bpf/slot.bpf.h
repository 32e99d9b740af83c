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

// `slot` starts as zeros. Global, so that the verifier checks it once.
__noinline int read_slot(struct slot_copy* slot, uint64_t region, uint32_t tid) {
  if (!slot) return 0;
  uint64_t bucket[ISOPROF_BUCKET_SIZE];
  const uint64_t bucket_address =
      region + REGION_OFFSET(directory) + tid % ISOPROF_BUCKETS * sizeof bucket;
  slot->unread = bpf_probe_read_user(bucket, sizeof bucket, (void*)bucket_address) != 0;
  int i = 0;
  while (i < ISOPROF_BUCKET_SIZE && bucket[i] >> 32 != tid) ++i;
  if (i == ISOPROF_BUCKET_SIZE) return 0;

  const uint64_t address =
      region + REGION_OFFSET(slots) + bucket[i] % ISOPROF_MAX_SLOTS * sizeof(struct isoprof_slot);
  bpf_probe_read_user(&slot->state, sizeof slot->state, (void*)address);
  if (slot->state.magic != ISOPROF_SLOT_MAGIC || slot->state.tid != tid) {
    *slot = (struct slot_copy){.unread = 1};
    return 0;
  }
  slot->address = address;
  if (slot->state.isolate == 0) return 0;
  const uint64_t index = slot->state.isolate % ISOPROF_MAX_ISOLATES;
  bpf_probe_read_user(
      &slot->isolate, sizeof slot->isolate,
      (void*)(region + REGION_OFFSET(isolates) + index * sizeof(struct isoprof_isolate_entry)));
  return 0;
}
