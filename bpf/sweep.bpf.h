// Takes captures of the threads that have long been off the CPU, which may never resume. The
// recorder runs it now and then, in its own context, where it may sleep to read another's memory.
// A thread that has not run since `until_ns` had the same stack then, so that is the capture's
// time.
#pragma once

#include "bpf/wall.bpf.h"

struct isoprof_sweep sweep_step;

enum { SWEPT_STACK_OFFSET = sizeof(struct isoprof_bpf_record) + KERNEL_BYTES };

struct swept {
  struct isoprof_bpf_record header;
  char kernel_frames[KERNEL_BYTES];
  char stack_and_frames[ISOPROF_MAX_STACK_BYTES + 8 + ALL_FRAMES_BYTES + ALL_FINDINGS_BYTES];
  struct isoprof_recipe_run run;
  struct plan plan;  // on the stack, it would leave too little room for calls on Linux 6.1
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(uint32_t));
  __uint(value_size, sizeof(struct swept));
} swept SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, ISOPROF_SWEEP_RING_BYTES);
} sweep_ring SEC(".maps");

_Static_assert(sizeof(struct swept) < ISOPROF_SWEEP_RING_BYTES / 2, "a record always has room");

// Returns how much it copied: whole pages up to the first gap, if the top is not known.
static __always_inline uint64_t copy_stack_of(struct task_struct* task, struct plan* plan,
                                              char* to) {
  uint64_t size = plan->distance;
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

// No helper reads a string of another task. The environment follows the arguments, and may be the
// last that can be read.
static __always_inline void copy_title_of(struct task_struct* task,
                                          struct isoprof_bpf_record* record) {
  const uint64_t start = task->mm->arg_start;
  uint64_t size = task->mm->env_end - start;
  OPAQUE(size);
  if (size > ISOPROF_TITLE_BYTES) size = ISOPROF_TITLE_BYTES;
  read_user(task, record->title, size, start);
}

struct swept_turn {
  struct task_struct* task;
  const struct isoprof_recipe* recipe;
  struct swept* record;
};

static long take_swept_turn(uint32_t number, struct swept_turn* turn) {
  struct swept* record = turn->record;
  return !take_turn_of(turn->task, &record->run, turn->recipe, &record->header.capture);
}

// Leaves the findings, if there are any, in the record's run. It may change the record's plan.
static __always_inline void follow_recipe_of(struct task_struct* task, struct swept* record) {
  struct plan* plan = &record->plan;
  struct swept_turn turn = {task, recipe_of(plan->pid), record};
  record->run.count = 0;
  if (!turn.recipe || task->flags & PF_WORKERS) return;
  read_registers(&record->header.capture, (void*)bpf_task_pt_regs(task));
  record->run.slot = plan->slot.address;
  isoprof_recipe_begin(&record->run, turn.recipe->id, plan->pid, thread_pointer(task),
                       stack_end_of(plan));
  bpf_loop(ISOPROF_TURNS_OF_TICK, take_swept_turn, &turn, 0);
  aim_at_top_of(&record->run, plan);
}

SEC("iter.s/task")
int sweep(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task) return 0;
  // A result of 1 ends the recorder's read, and its next one starts at the same thread.
  if (sweep_step.threads_left == 0 ||
      bpf_ringbuf_query(&sweep_ring, BPF_RB_AVAIL_DATA) > ISOPROF_SWEEP_RING_BYTES / 2) {
    return 1;
  }
  --sweep_step.threads_left;
  if (task->on_cpu) return 0;
  uint32_t pid;
  const struct isoprof_target* target = target_of(task, &pid);
  if (!target) return 0;
  struct waits* waits = waits_of(task);
  if (!waits)
    return add_thread(task, task->__state == 0 ? ISOPROF_WAITING_FOR_CPU : ISOPROF_BLOCKED), 0;
  const uint64_t since_ns = waits->off_since_ns;
  const uint64_t until_ns = sweep_step.until_ns;
  const int is_blocked = waits->state == ISOPROF_BLOCKED;
  const uint32_t zero = 0;
  struct swept* record = bpf_map_lookup_elem(&swept, &zero);
  if (!record || since_ns == 0 || since_ns + sweep_step.least_wait_ns > until_ns) return 0;

  struct plan* plan = &record->plan;
  *plan = (struct plan){.pid = pid, .local_tid = local_id_of(task)};
  if (target->region != 0) read_slot_of(task, &plan->slot, target->region, plan->local_tid);
  const int is_sampled = apply_slot(plan);
  uint64_t total = 0;
  if (is_sampled) {
    const struct user_registers* registers = (void*)bpf_task_pt_regs(task);
    bpf_probe_read_kernel(&plan->from, sizeof plan->from, &registers->sp);
    plan->from -= RED_ZONE;
    if (task->flags & PF_WORKERS) plan->flags |= ISOPROF_CAPTURE_NO_USER_STACK;
    plan->distance = distance_to_top_of(task, plan->from, plan->slot.state.stack_bottom,
                                        plan->slot.state.stack_top);
    follow_recipe_of(task, record);
    plan->size = copy_stack_of(task, plan, record->stack_and_frames);
    uint64_t frames_at = (plan->size + 7) & ~7U;
    uint64_t frame_bytes = plan->frame_bytes;
    uint64_t found = record->run.count * 8;
    OPAQUE(frames_at);
    OPAQUE(frame_bytes);
    OPAQUE(found);
    if (frames_at > ISOPROF_MAX_STACK_BYTES || frame_bytes > ALL_FRAMES_BYTES ||
        found > ALL_FINDINGS_BYTES)
      return 0;
    bpf_probe_read_kernel(record->stack_and_frames + frames_at + frame_bytes, found,
                          &record->run.words[ISOPROF_FINDINGS_AT]);
    read_user(task, record->stack_and_frames + frames_at, frame_bytes,
              plan->slot.address + __builtin_offsetof(struct isoprof_slot, frames));
    describe(&record->header, plan, task);
    struct isoprof_capture* capture = &record->header.capture;
    read_user(task, capture->code, sizeof capture->code, capture->pc);
    if (!(task->flags & PF_WORKERS)) copy_title_of(task, &record->header);
    const long kernel_bytes =
        bpf_get_task_stack(task, record->kernel_frames, ISOPROF_MAX_KERNEL_FRAMES * 8, 0);
    capture->time_ns = until_ns;
    capture->kernel_count = kernel_bytes > 0 ? (uint64_t)kernel_bytes / 8 : 0;
    capture->kernel_offset = sizeof record->header;
    capture->stack_offset = SWEPT_STACK_OFFSET;
    capture->interpreter_offset = SWEPT_STACK_OFFSET + frames_at;
    capture->flags |= ISOPROF_CAPTURE_FINDINGS;
    record->header.findings =
        (struct isoprof_findings_place){SWEPT_STACK_OFFSET + frames_at + frame_bytes, found / 8};
    total = SWEPT_STACK_OFFSET + frames_at + frame_bytes + found;
  }
  // If the thread has woken meanwhile, the copy may be torn, and its time is the tracepoints'.
  if (__sync_val_compare_and_swap(&waits->off_since_ns, since_ns, until_ns) != since_ns ||
      total == 0)
    return 0;
  plan->weights[ISOPROF_BLOCKED] = is_blocked ? until_ns - since_ns : 0;
  plan->weights[ISOPROF_WAITING_FOR_CPU] = is_blocked ? 0 : until_ns - since_ns;
  // A thread that was woken may not get a CPU before the recording ends.
  take_waits(plan, waits);
  __builtin_memcpy(record->header.weights, plan->weights, sizeof plan->weights);
  count_capture(plan, bpf_ringbuf_output(&sweep_ring, record, total, BPF_RB_NO_WAKEUP) == 0);
  return 0;
}
