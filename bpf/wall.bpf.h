// Wall mode. A timer never interrupts a sleeper, and a copy at every switch would flood the ring.
// So each thread's time off the CPU is summed, and a capture is taken when a period's worth is due:
// as the thread resumes, with the stack that it waited under.
#pragma once

#include "bpf/capture.bpf.h"

// The scheduler's lock orders the tracepoints of one thread. The sweep has no such lock, so
// `off_since_ns` is only exchanged: whoever takes it has the time until then.
struct waits {
  uint64_t off_since_ns;  // 0 while it is on a CPU
  uint64_t blocked_ns;    // not yet in a capture
  uint64_t waiting_ns;
  uint32_t state;
  uint32_t is_paying;  // so a tick that interrupts on_resume must leave the sums alone
  uint64_t left_ns;    // when it left the CPU, however much of the time since has been taken
};

// By the kernel's own thread id.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, ISOPROF_MAX_WALL_THREADS);
  __type(key, uint32_t);
  __type(value, struct waits);
} threads SEC(".maps");

// Only the sweep makes an atomic exchange necessary, and the kernels that lack it have no sweep.
static __always_inline uint64_t exchange(uint64_t* word, uint64_t value) {
  if (settings.sweeps) return __sync_lock_test_and_set(word, value);
  const uint64_t old = *word;
  *word = value;
  return old;
}

static __always_inline struct waits* waits_of(struct task_struct* task) {
  const uint32_t id = task->pid;
  // Every other switch of a thread that waits often is to or from the idle task.
  return id != 0 ? bpf_map_lookup_elem(&threads, &id) : 0;
}

static __always_inline void add_thread(struct task_struct* task, uint64_t state) {
  // A random start gives a thread that waits for less than a period its fair chance.
  const uint64_t now_ns = recording_clock();
  const struct waits waits = {
      now_ns, bpf_get_prandom_u32() % period_ns, bpf_get_prandom_u32() % period_ns, state, 0,
      now_ns};
  const uint32_t id = task->pid;
  // Older kernels do not extend the sign of this result.
  if ((int)bpf_map_update_elem(&threads, &id, &waits, BPF_NOEXIST) == -E2BIG)
    atomic_add(&losses.waits, 1);
}

SEC("tp_btf/sched_switch")
int on_switch(uint64_t* arguments) {
  const int preempted = (uint8_t)arguments[0];
  struct task_struct* previous = (void*)arguments[1];
  struct waits* leaving = waits_of(previous);
  struct waits* coming = waits_of((void*)arguments[2]);
  // Not `leaving || coming`: the compiler may OR the two pointers, which the verifier refuses.
  uint64_t now_ns = leaving ? recording_clock() : 0;
  OPAQUE(now_ns);
  if (now_ns == 0 && coming) now_ns = recording_clock();
  const uint64_t state =
      preempted || previous->__state == 0 ? ISOPROF_WAITING_FOR_CPU : ISOPROF_BLOCKED;
  uint32_t pid;
  if (leaving) {
    leaving->state = state;
    leaving->left_ns = now_ns;
    asm volatile("" ::: "memory");
    leaving->off_since_ns = now_ns;
  } else if (previous->pid != 0 && target_of(previous, &pid)) {
    add_thread(previous, state);
  }
  const uint64_t since_ns = coming ? exchange(&coming->off_since_ns, 0) : 0;
  if (since_ns != 0 && since_ns < now_ns)
    atomic_add(coming->state == ISOPROF_BLOCKED ? &coming->blocked_ns : &coming->waiting_ns,
               now_ns - since_ns);
  return 0;
}

// Returns when the wait has ended, if a sample of it is due or has been taken by the sweep.
static __always_inline uint64_t end_block(struct waits* waits) {
  // It may be woken before it has left the CPU.
  if (!waits || waits->off_since_ns == 0 || waits->state != ISOPROF_BLOCKED) return 0;
  const uint64_t now_ns = recording_clock();
  const uint64_t since_ns = exchange(&waits->off_since_ns, now_ns);
  if (since_ns < now_ns) atomic_add(&waits->blocked_ns, now_ns - since_ns);
  waits->state = ISOPROF_WAITING_FOR_CPU;
  return since_ns != waits->left_ns || waits->blocked_ns >= period_ns ? now_ns : 0;
}

// With wakers, this is left with the threads that were still leaving the CPU at sched_waking.
SEC("tp_btf/sched_wakeup")
int on_wakeup(uint64_t* arguments) {
  end_block(waits_of((void*)arguments[0]));
  return 0;
}

SEC("tp_btf/sched_process_exit")
int on_thread_exit(uint64_t* arguments) {
  const uint32_t id = ((struct task_struct*)arguments[0])->pid;
  bpf_map_delete_elem(&threads, &id);
  return 0;
}

// Takes the whole periods out of `*owed_ns`. The rest stays, so brief waits add up without bias.
static __always_inline uint64_t take_periods(uint64_t* owed_ns) {
  if (*owed_ns < period_ns) return 0;
  const uint64_t owed = exchange(owed_ns, 0);
  atomic_add(owed_ns, owed % period_ns);
  return owed - owed % period_ns;
}

static __always_inline void take_waits(struct plan* plan, struct waits* waits) {
  plan->weights[ISOPROF_BLOCKED] += take_periods(&waits->blocked_ns);
  plan->weights[ISOPROF_WAITING_FOR_CPU] += take_periods(&waits->waiting_ns);
}

// At sched_exit_tp, or before Linux 6.16 at sys_exit.
SEC("raw_tp")
int on_resume(void* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct waits* waits = waits_of(task);
  if (!waits || (waits->blocked_ns < period_ns && waits->waiting_ns < period_ns)) return 0;
  struct plan plan = {};
  waits->is_paying = 1;
  asm volatile("" ::: "memory");
  take_waits(&plan, waits);
  asm volatile("" ::: "memory");
  waits->is_paying = 0;
  uint32_t pid;
  const struct isoprof_target* target = target_of(task, &pid);
  plan.pid = pid;
  if (!target || !plan_slot(&plan, target->region)) return 0;
  plan_stack(&plan);
  count_capture(&plan, write_capture(context, &plan, FROM_TRACEPOINT));
  return 0;
}
