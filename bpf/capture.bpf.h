// Copies the registers and live stack of the current thread into a ring. It unwinds nothing in the
// kernel: a copy is cheaper, and needs no frame pointers or tables.
#pragma once

#include "bpf/findings.bpf.h"
#include "bpf/plan.bpf.h"

// A record that takes no more of the ring than it uses.
struct brief_record {
  struct isoprof_bpf_record header;
  char stack[BRIEF_BYTES];
  char kernel_frames[KERNEL_BYTES];
};

// Where a capture's header is put together: it is too large for the BPF stack.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 2);
  __type(key, uint32_t);
  __type(value, struct brief_record);
} headers SEC(".maps");

static __always_inline struct brief_record* draft_of(uint32_t caller) {
  return bpf_map_lookup_elem(&headers, &caller);
}

// It uses the room for the `kernel_frames`, which are copied later.
static __always_inline void describe(struct isoprof_bpf_record* record, const struct plan* plan,
                                     struct task_struct* task, void* kernel_frames) {
  struct isoprof_capture* capture = &record->capture;
  __builtin_memcpy(record->weights, plan->weights, sizeof record->weights);
  read_registers(capture, (void*)bpf_task_pt_regs(task), kernel_frames);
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
  const uint64_t cgroup = cgroup_of(task);
  record->cgroup = id_of_cgroup(cgroup);
  note_cgroup_path(cgroup, record->cgroup);
  record->title[0] = 0;
}

__noinline int fill_header(struct brief_record* draft, const struct plan* plan) {
  if (!draft || !plan) return 0;
  struct isoprof_bpf_record* record = &draft->header;
  struct task_struct* task = bpf_get_current_task_btf();
  describe(record, plan, task, draft->kernel_frames);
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
  // The program itself and the two functions that call it are left out.
  const uint64_t skipped = caller == FROM_TRACEPOINT ? 3 : 0;
  const long bytes = bpf_get_stack(context, to, ISOPROF_MAX_KERNEL_FRAMES * 8, skipped);
  return bytes > 0 ? (uint64_t)bytes / 8 : 0;
}

// It has the newest frames of the stack, and no interpreter frames or findings.
static __always_inline int write_brief(void* context, void* ring, struct brief_record* record,
                                       uint32_t caller) {
  struct isoprof_capture* capture = &record->header.capture;
  uint64_t size = capture->stack_size;
  OPAQUE(size);
  if (size > BRIEF_BYTES) {
    size = BRIEF_BYTES;
    capture->flags |= ISOPROF_CAPTURE_SHORTENED;
  }
  if (bpf_probe_read_user(record->stack, size, (void*)capture->stack_address) != 0)
    capture->flags |= ISOPROF_CAPTURE_HOLES;
  capture->stack_size = size;
  if (capture->interpreter_count != 0) capture->flags |= ISOPROF_CAPTURE_FRAMES_CUT;
  capture->interpreter_count = capture->interpreter_offset = 0;
  capture->kernel_offset = __builtin_offsetof(struct brief_record, kernel_frames);
  capture->kernel_count = copy_kernel_frames(context, record->kernel_frames, caller);
  uint64_t total = capture->kernel_offset + capture->kernel_count * 8;
  OPAQUE(total);
  return total <= sizeof *record && bpf_ringbuf_output(ring, record, total, BPF_RB_NO_WAKEUP) == 0;
}

// The page after the stack is slack for copy_stack, and then holds the frames.
static __always_inline int write_capture(void* context, struct plan* plan, uint32_t caller) {
  void* ring = ring_of_this_cpu();
  const uint32_t key = caller;
  struct brief_record* draft = bpf_map_lookup_elem(&headers, &key);
  // A CPU that has come online since the start has no run, and so no findings to copy from one.
  const struct isoprof_recipe_run* run = run_of(caller);
  if (!run) run = bpf_map_lookup_elem(&runs, &key);
  if (is_null(ring) || is_null(draft) || is_null(run)) return 0;
  fill_header(draft, plan);
  if (settings.wall && plan->is_brief) return write_brief(context, ring, draft, caller);

  const uint32_t needed = find_with_recipe(&draft->header, plan, caller);
  uint64_t size = plan->size;
  uint64_t frame_bytes = plan->frame_bytes;
  uint64_t frame_room = room_for_frames(frame_bytes);
  OPAQUE(frame_room);
  uint64_t room = room_for(needed, frame_room, caller);
  OPAQUE(room);
  const uint64_t total = sizeof draft->header + room + KERNEL_BYTES + frame_room;
  struct isoprof_bpf_record* record = bpf_ringbuf_reserve(ring, total, 0);
  if (!record) return 0;
  bpf_probe_read_kernel(record, sizeof *record, &draft->header);
  struct isoprof_capture* capture = &record->capture;
  capture->kernel_offset = sizeof *record + room;
  capture->interpreter_offset = sizeof *record + room + KERNEL_BYTES;

  char* stack = (char*)(record + 1);
  CLAMP(size, room);
  capture->flags |= copy_stack(stack, plan->from, size, room);
  const uint64_t frames = plan->slot.address + __builtin_offsetof(struct isoprof_slot, frames);
  CLAMP(frame_bytes, frame_room);
  if (frame_bytes != 0 &&
      bpf_probe_read_user(stack + room + KERNEL_BYTES, frame_bytes, (void*)frames) != 0) {
    capture->interpreter_count = 0;
    capture->flags |= ISOPROF_CAPTURE_FRAMES_CUT;
  }
  capture->kernel_count = copy_kernel_frames(context, stack + room, caller);
  const uint64_t last_part = room / 2 < ALL_FINDINGS_BYTES ? room / 2 : ALL_FINDINGS_BYTES;
  copy_findings(record, run, sizeof *record + room - last_part, last_part, 0);
  copy_findings(record, run, sizeof *record + room + KERNEL_BYTES + FINDINGS_AMONG_FRAMES,
                FEW_FRAMES_BYTES - FINDINGS_AMONG_FRAMES, 1);

  bpf_ringbuf_submit(record, wakeup_flag(bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA), total));
  return 1;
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
