// Copies the registers and live stack of the current thread into a ring. It unwinds nothing in the
// kernel: a copy is cheaper, and needs no frame pointers or tables.
#pragma once

#include "bpf/records.bpf.h"

static __always_inline void describe(struct isoprof_bpf_record* record, const struct plan* plan,
                                     struct task_struct* task) {
  struct isoprof_capture* capture = &record->capture;
  __builtin_memcpy(record->weights, plan->weights, sizeof record->weights);
  read_registers(capture, (void*)bpf_task_pt_regs(task));
  record->sleeps = task->nvcsw;
  capture->time_ns = recording_clock();
  capture->pid = plan->pid;
  capture->tid = recorder.pid_level == 0 ? task->pid : id_of(task);
  capture->local_tid = plan->local_tid;
  capture->cpu = bpf_get_smp_processor_id();
  capture->flags = plan->flags;
  capture->stack_address = plan->from;
  capture->stack_offset = sizeof *record;
  capture->stack_size = plan->size;
  capture->kernel_count = 0;
  capture->interpreter_count = plan->frame_bytes / FRAME_BYTES;
  isoprof_label_capture(capture, &plan->slot.state, &plan->slot.isolate);
  __builtin_memcpy(capture->thread_name, plan->slot.state.name, sizeof capture->thread_name);
  const uint64_t cgroup = record->cgroup = cgroup_id_of(task);
  if (cgroup != 0 && !bpf_map_lookup_elem(&cgroup_paths, &cgroup))
    note_cgroup_path(cgroup_of(task));
  record->title[0] = 0;
}

__noinline int fill_header(struct draft* draft, const struct plan* plan) {
  if (!draft || !plan) return 0;
  struct isoprof_bpf_record* record = &draft->header;
  struct task_struct* task = bpf_get_current_task_btf();
  describe(record, plan, task);
  draft->frames_address = plan->slot.address + __builtin_offsetof(struct isoprof_slot, frames);
  const struct isoprof_cpu* cpu = this_cpu();
  record->pace_ns = cpu ? cpu->pace_ns : 0;
  struct isoprof_capture* capture = &record->capture;
  bpf_probe_read_user(capture->code, sizeof capture->code, (void*)capture->pc);
  if (!(plan->flags & ISOPROF_CAPTURE_NO_USER_STACK))
    bpf_probe_read_user_str(record->title, ISOPROF_TITLE_BYTES + 1, (void*)task->mm->arg_start);
  return 0;
}

// Returns how many it copied.
static __always_inline uint64_t copy_kernel_frames(void* context, char* to, uint32_t caller) {
  if (caller == FROM_TICK && !interrupted_in_kernel(context)) return 0;
  // They would be those of the moment at which a touch is settled, and not of the touch.
  if (caller == FROM_TRACEPOINT && settings.faults) return 0;
  // The program itself and the two functions that call it are left out.
  const uint64_t skipped = caller == FROM_TRACEPOINT ? 3 : 0;
  const long bytes = bpf_get_stack(context, to, ISOPROF_MAX_KERNEL_FRAMES * 8, skipped);
  return bytes > 0 ? (uint64_t)bytes / 8 : 0;
}

static __always_inline int write_capture(void* context, struct plan* plan, uint32_t caller) {
  struct draft* draft = draft_of(caller);
  if (!draft) return 0;
  fill_header(draft, plan);
  draft->header.capture.kernel_count = copy_kernel_frames(context, draft->kernel_frames, caller);
  if (settings.wall && plan->is_brief) return write_brief(draft);
  const uint32_t needed = find_with_recipe(&draft->header, plan, caller);
  return write_record(draft, needed, room_for_frames(plan->frame_bytes), caller);
}

static __always_inline void count_samples(uint64_t count, uint64_t weight, int are_kept) {
  struct isoprof_cpu* cpu = this_cpu();
  if (cpu) atomic_add(&cpu->taken, count);
  if (are_kept) return;
  atomic_add(&losses.weight, weight);
  atomic_add(&losses.samples, count);
}

__noinline int count_capture(const struct plan* plan, int written) {
  if (!plan) return 0;
  for (int state = 0; state < ISOPROF_STATES; ++state) {
    if (plan->weights[state] != 0) count_samples(1, plan->weights[state], written);
  }
  return 0;
}
