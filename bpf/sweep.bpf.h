// Takes captures of the threads that have long been off the CPU, which may never resume. The
// recorder runs it now and then, in its own context, where it may sleep to read another's memory.
#pragma once

#include "bpf/wall.bpf.h"

// Only threads that have been off the CPU for so long.
uint64_t sweep_after_ns;

enum { SWEPT_STACK_OFFSET = sizeof(struct isoprof_capture) + KERNEL_BYTES };

struct swept {
  struct isoprof_capture header;
  char kernel_frames[KERNEL_BYTES];
  char stack_and_frames[ISOPROF_MAX_STACK_BYTES + 8 + ALL_FRAMES_BYTES];
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(uint32_t));
  __uint(value_size, sizeof(struct swept));
} swept SEC(".maps");

// Returns how much it copied: whole pages up to the first gap, if the top is not known.
static __always_inline uint64_t copy_stack_of(struct task_struct* task, struct plan* plan,
                                              char* to) {
  const struct isoprof_slot_state* slot = &plan->slot.state;
  uint64_t size = distance_to_top_of(task, plan->from, slot->stack_bottom, slot->stack_top);
  if (size < MAX_STACK_DISTANCE) {
    plan->flags |=
        ISOPROF_CAPTURE_TOP_KNOWN | (size > ISOPROF_MAX_STACK_BYTES ? ISOPROF_CAPTURE_CAPPED : 0);
    if (size > ISOPROF_MAX_STACK_BYTES) size = ISOPROF_MAX_STACK_BYTES;
    return read_user(task, to, size, plan->from) == 0 ? size : 0;
  }
#pragma nounroll
  for (size = ISOPROF_MAX_FOREIGN_STACK_BYTES; size >= PAGE; size /= 2) {
    uint64_t length = size - plan->from % PAGE;
    OPAQUE(length);
    if (length <= ISOPROF_MAX_FOREIGN_STACK_BYTES && read_user(task, to, length, plan->from) == 0)
      return length;
  }
  return 0;
}

SEC("iter.s/task")
int sweep(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task || task->on_cpu) return 0;
  uint32_t pid;
  const struct isoprof_target* target = target_of(task, &pid);
  if (!target) return 0;
  struct waits* waits = waits_of(task);
  if (!waits) return add_thread(task, task->__state == 0 ? WAITING_FOR_CPU : BLOCKED), 0;
  const uint64_t since_ns = waits->off_since_ns;
  const uint64_t now_ns = bpf_ktime_get_ns();
  const uint32_t zero = 0;
  struct swept* record = bpf_map_lookup_elem(&swept, &zero);
  void* ring = ring_of_this_cpu();
  if (!record || !ring || since_ns == 0 || since_ns + sweep_after_ns > now_ns) return 0;

  struct plan plan = {.weight_ns = now_ns - since_ns,
                      .pid = pid,
                      .state = waits->state,
                      .local_tid = local_id_of(task)};
  if (target->region != 0) read_slot_of(task, &plan.slot, target->region, plan.local_tid);
  const int is_sampled = apply_slot(&plan);
  uint64_t total = 0;
  if (is_sampled) {
    const struct user_registers* registers = (void*)bpf_task_pt_regs(task);
    bpf_probe_read_kernel(&plan.from, sizeof plan.from, &registers->sp);
    plan.from -= RED_ZONE;
    if (task->flags & PF_WORKERS) plan.flags |= ISOPROF_CAPTURE_NO_USER_STACK;
    plan.size = copy_stack_of(task, &plan, record->stack_and_frames);
    uint64_t frames_at = (plan.size + 7) & ~7U;
    uint64_t frame_bytes = plan.frame_bytes;
    OPAQUE(frames_at);
    OPAQUE(frame_bytes);
    if (frames_at > ISOPROF_MAX_STACK_BYTES || frame_bytes > ALL_FRAMES_BYTES) return 0;
    read_user(task, record->stack_and_frames + frames_at, frame_bytes,
              plan.slot.address + __builtin_offsetof(struct isoprof_slot, frames));
    describe(&record->header, &plan, task);
    read_user(task, record->header.code, sizeof record->header.code, record->header.pc);
    const long kernel_bytes =
        bpf_get_task_stack(task, record->kernel_frames, ISOPROF_MAX_KERNEL_FRAMES * 8, 0);
    record->header.kernel_count = kernel_bytes > 0 ? (uint64_t)kernel_bytes / 8 : 0;
    record->header.kernel_offset = sizeof record->header;
    record->header.stack_offset = SWEPT_STACK_OFFSET;
    record->header.interpreter_offset = SWEPT_STACK_OFFSET + frames_at;
    total = SWEPT_STACK_OFFSET + frames_at + frame_bytes;
  }
  // If the thread has woken meanwhile, the copy may be torn, and its time is the tracepoints'.
  if (__sync_val_compare_and_swap(&waits->off_since_ns, since_ns, now_ns) != since_ns || total == 0)
    return 0;
  count_capture(&plan, bpf_ringbuf_output(ring, record, total, BPF_RB_NO_WAKEUP) == 0);
  return 0;
}
