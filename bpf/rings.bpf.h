// The rings that carry records to the recorder, and when it is woken for them.
#pragma once

#include "bpf/kernel.bpf.h"
#include "bpf/sampler.h"

const volatile struct isoprof_settings settings;

// The recorder sets it before a long wait, which the next record is to end.
uint32_t is_dozing;

struct ring {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 16);
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __array(values, struct ring);
} rings SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __type(value, struct isoprof_cpu);
} cpus SEC(".maps");

static __always_inline struct isoprof_cpu* this_cpu(void) {
  const uint32_t zero = 0;
  return bpf_map_lookup_elem(&cpus, &zero);
}

static __always_inline void* ring_of_this_cpu(void) {
  const struct isoprof_cpu* cpu = this_cpu();
  const uint32_t index = cpu ? cpu->ring : 0;
  return bpf_map_lookup_elem(&rings, &index);
}

// For a record of `size` bytes, in a ring that holds `held` with it. A recorder that polls is woken
// only when the ring fills faster than that.
__noinline int wakeup_flag(uint64_t held, uint64_t size) {
  if (!is_dozing && held - settings.ring_size / 8 >= size + BPF_RINGBUF_HDR_SZ)
    return BPF_RB_NO_WAKEUP;
  is_dozing = 0;
  return BPF_RB_FORCE_WAKEUP;
}

// One that finds the ring full is dropped. The recorder then learns of a target from its captures.
static __always_inline void send_notice(uint32_t kind, uint32_t pid, uint32_t parent_pid) {
  void* ring = ring_of_this_cpu();
  struct isoprof_notice notice = {bpf_ktime_get_ns(), pid, parent_pid, kind};
  if (ring) bpf_ringbuf_output(ring, &notice, sizeof notice, wakeup_flag(0, 0));
}
