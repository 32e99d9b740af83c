// Says who has ended a wait that has a sample. sched_waking runs in the waker, where sched_wakeup
// may run in an interrupt of the CPU that the woken thread is sent to.
#pragma once

#include "bpf/wall.bpf.h"

// An interrupt runs on a stack of its own, or else it has come from user mode, where no system call
// is under way. `here` lies on the present stack.
static __always_inline int is_in_interrupt(struct task_struct* task, void* here) {
  const struct user_registers* registers = (void*)bpf_task_pt_regs(task);
  if (task->pid == 0 || here < task->stack) return 1;
  OPAQUE(here);
  if (here > (void*)registers) return 1;
  return !(task->flags & (PF_WORKERS | PF_EXITING)) && !is_in_system_call(registers);
}

// A user's thread that the recorder cannot see stays without a name.
static __always_inline void name_waker(struct isoprof_wake* wake, struct task_struct* task) {
  wake->pid = current_pid(task);
  wake->tid = id_of(task);
  wake->thread_name[0] = wake->process_name[0] = 0;
  if (wake->tid == 0 && !(task->flags & PF_WORKERS)) return;
  bpf_get_current_comm(wake->thread_name, sizeof wake->thread_name);
  bpf_probe_read_kernel_str(wake->process_name, sizeof wake->process_name,
                            task->group_leader->comm);
}

// Returns whether the wake has gone with a capture.
static __always_inline int capture_waker(void* context, struct task_struct* task,
                                         struct isoprof_wake* wake, void* ring) {
  struct plan plan = {};
  const struct isoprof_target* target = target_of(task, &plan.pid);
  if (!target || !plan_slot(&plan, target->region)) return 0;
  wake->kind = ISOPROF_WOKEN_WITHOUT_ROOM;
  // One call may wake thousands, whose own samples need the ring more.
  if (bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > settings.ring_size / 4) return 0;
  plan_stack(&plan);
  return write_capture(context, &plan, FROM_TRACEPOINT);
}

SEC("tp_btf/sched_waking")
int on_waking(uint64_t* arguments) {
  struct task_struct* woken = (void*)arguments[0];
  struct waits* waits = waits_of(woken);
  if (!waits) return 0;
  const uint64_t now_ns = end_block(waits);
  if (now_ns == 0 || now_ns == stopped_ns) return 0;
  struct draft* draft = draft_of(FROM_TRACEPOINT);
  void* ring = ring_of_this_cpu();
  if (is_null(draft) || is_null(ring)) return 0;

  // An interrupt may find the draft in use. It touches only this part, and clears that again.
  struct isoprof_wake* wake = &draft->header.wake;
  wake->time_ns = now_ns;
  wake->since_ns = waits->left_ns;
  wake->woken_tid = id_of(woken);
  wake->sleeps = woken->nvcsw;
  struct task_struct* task = bpf_get_current_task_btf();
  const int is_interrupt = is_in_interrupt(task, arguments);
  wake->kind = is_interrupt ? ISOPROF_WOKEN_BY_INTERRUPT : ISOPROF_WOKEN_BY_THREAD;
  if (is_interrupt || !capture_waker(arguments, task, wake, ring)) {
    if (wake->kind != ISOPROF_WOKEN_BY_INTERRUPT) name_waker(wake, task);
    bpf_ringbuf_output(ring, wake, sizeof *wake, BPF_RB_NO_WAKEUP);
  }
  wake->woken_tid = 0;
  return 0;
}
