// Keeps the ledger of bpf/ledger.h for each thread that has had a tick.
#pragma once

#include "bpf/capture.bpf.h"
#include "bpf/ledger.h"

// By the address of the task, which unlike its id outlasts an exec. A thread that is pushed out has
// had no tick for long, and merely starts a new ledger.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 8192);
  __type(key, uint64_t);
  __type(value, struct isoprof_ledger);
} ledgers SEC(".maps");

static __always_inline struct isoprof_tick tick_of(struct task_struct* task) {
  return (struct isoprof_tick){bpf_ktime_get_ns(), period_ns, task->se.sum_exec_runtime,
                               task->nvcsw + task->nivcsw};
}

static __always_inline struct isoprof_ledger* ledger_of_current(void) {
  const uint64_t key = bpf_get_current_task();
  return bpf_map_lookup_elem(&ledgers, &key);
}

// Returns how many ticks the capture is to carry. Global, so that the verifier checks it once.
__noinline int enter_tick(int is_sampled, uint64_t stack_bytes) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (task->flags & PF_EXITING) return is_sampled;
  const struct isoprof_tick tick = tick_of(task);
  struct isoprof_ledger* ledger = ledger_of_current();
  if (!ledger) {
    const uint64_t key = bpf_get_current_task();
    bpf_map_update_elem(&ledgers, &key, &(struct isoprof_ledger){.last = tick}, BPF_ANY);
    return is_sampled;
  }
  const uint64_t skipped = isoprof_enter_tick(ledger, &tick);
  ledger->was_sampled = is_sampled;
  if (!is_sampled) return 0;
  if (isoprof_can_place(skipped, tick.period_ns))
    return isoprof_ticks_to_carry(ledger, 1 + skipped, stack_bytes);
  count_samples(skipped, skipped * tick.period_ns, 0);
  return 1;
}

__noinline int enter_capture(uint64_t stack_bytes) {
  struct isoprof_ledger* ledger = ledger_of_current();
  const int is_cpu_time = !bpf_core_field_exists(((struct rq*)0)->prev_irq_time);
  if (ledger) isoprof_enter_capture(ledger, bpf_ktime_get_ns(), stack_bytes, is_cpu_time);
  return 0;
}

static __always_inline void drop_ledger(void) {
  const uint64_t key = bpf_get_current_task();
  bpf_map_delete_elem(&ledgers, &key);
}

static __always_inline void close_ledger(void) {
  const struct isoprof_ledger* ledger = ledger_of_current();
  if (!ledger) return;
  struct task_struct* task = bpf_get_current_task_btf();
  const struct isoprof_tick end = tick_of(task);
  const uint64_t unpaid = isoprof_ticks_unpaid(ledger, &end);
  // No tick was due to a thread that has left the scope.
  if (unpaid != 0 && ledger->was_sampled && end.time_ns < stopped_ns && !is_outside_cgroup(task))
    count_samples(unpaid, unpaid * end.period_ns, 0);
  drop_ledger();
}
