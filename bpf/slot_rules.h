// What a thread's slot and its isolate mean for a sample. BPF and the fallback decide alike.
#pragma once

#include "bpf/region.h"

enum { ISOPROF_ROLE_OF_MUTATOR = 1 };

// `isolate` is what the table holds at the index of the slot's isolate, or zeros.
static inline int isoprof_slot_is_sampled(const struct isoprof_slot_state* slot,
                                          const struct isoprof_isolate_state* isolate) {
  const uint64_t role = slot->isolate >> ISOPROF_ROLE_SHIFT;
  const uint64_t stops =
      ISOPROF_ISOLATE_OFF | (role == ISOPROF_ROLE_OF_MUTATOR ? ISOPROF_ISOLATE_PAUSED : 0);
  const int is_its_isolate = isolate->handle == (slot->isolate ^ role << ISOPROF_ROLE_SHIFT);
  return slot->disabled == 0 && !(is_its_isolate && (isolate->activity & stops));
}

static inline void isoprof_label_capture(struct isoprof_capture* capture,
                                         const struct isoprof_slot_state* slot,
                                         const struct isoprof_isolate_state* isolate) {
  const uint64_t role = slot->isolate >> ISOPROF_ROLE_SHIFT;
  capture->isolate = slot->isolate ^ role << ISOPROF_ROLE_SHIFT;
  capture->role = (uint32_t)role;
  capture->vm_tag = slot->vm_tag;
  capture->user_tag = role == ISOPROF_ROLE_OF_MUTATOR && isolate->handle == capture->isolate
                          ? isolate->user_tag
                          : 0;
}
