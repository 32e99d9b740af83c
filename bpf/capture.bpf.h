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
__noinline int write_brief(struct brief_record* record) {
  void* ring = ring_of_this_cpu();
  if (is_null(ring) || is_null(record)) return 0;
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
  uint64_t total = capture->kernel_offset + (uint64_t)capture->kernel_count * 8;
  OPAQUE(total);
  return total <= sizeof *record && bpf_ringbuf_output(ring, record, total, BPF_RB_NO_WAKEUP) == 0;
}

// The page after a record's stack. It is slack for copy_stack before it is filled.
struct tail {
  char kernel_frames[KERNEL_BYTES];
  char frames[FEW_FRAMES_BYTES];
};

static __always_inline void copy_frames(char* to, uint64_t room, struct isoprof_capture* capture,
                                        const struct plan* plan) {
  uint64_t size = plan->frame_bytes;
  OPAQUE(size);
  const uint64_t from = plan->slot.address + __builtin_offsetof(struct isoprof_slot, frames);
  if (size == 0 || size > room || bpf_probe_read_user(to, size, (void*)from) == 0) return;
  capture->interpreter_count = 0;
  capture->flags |= ISOPROF_CAPTURE_FRAMES_CUT;
}

// Copies all that goes into the tail, which is `offset` bytes into its record. Returns the size of
// the findings that are left for the room of the stack.
__noinline int fill_tail(struct tail* tail, uint32_t offset, struct brief_record* draft,
                         const struct plan* plan, const struct isoprof_recipe_run* run) {
  if (is_null(tail) || is_null(draft) || is_null(plan) || is_null(run)) return 0;
  struct isoprof_capture* capture = &draft->header.capture;
  capture->kernel_offset = offset;
  capture->interpreter_offset = offset + KERNEL_BYTES;
  uint64_t size = (uint64_t)capture->kernel_count * 8;
  OPAQUE(size);
  if (size != 0 && size <= KERNEL_BYTES)
    bpf_probe_read_kernel(tail->kernel_frames, size, draft->kernel_frames);
  copy_frames(tail->frames, FEW_FRAMES_BYTES, capture, plan);
  const uint64_t found = (uint64_t)draft->header.findings.count * 8;
  if (!fit_among_frames(found, plan->frame_bytes)) return found;
  draft->header.findings.offset = offset + KERNEL_BYTES + FINDINGS_AMONG_FRAMES;
  copy_findings(tail->frames + FINDINGS_AMONG_FRAMES, FEW_FRAMES_BYTES - FINDINGS_AMONG_FRAMES,
                found, run);
  return 0;
}

// `room` and `frame_room` are constants.
static __always_inline int write_record(struct brief_record* draft, const struct plan* plan,
                                        const struct isoprof_recipe_run* run, uint64_t room,
                                        uint64_t frame_room) {
  void* ring = ring_of_this_cpu();
  if (is_null(ring) || is_null(draft) || is_null(run) || is_null(plan)) return 0;
  const uint64_t total = sizeof draft->header + room + KERNEL_BYTES + frame_room;
  struct isoprof_bpf_record* record = bpf_ringbuf_reserve(ring, total, 0);
  if (!record) return 0;

  struct isoprof_capture* capture = &draft->header.capture;
  char* stack = (char*)(record + 1);
  uint64_t size = plan->size;
  CLAMP(size, room);
  copy_stack(stack, plan->from, size, room, &capture->flags);
  struct tail* tail = (struct tail*)(stack + room);
  const uint32_t beside = fill_tail(tail, sizeof *record + room, draft, plan, run);
  if (frame_room != FEW_FRAMES_BYTES) copy_frames(tail->frames, frame_room, capture, plan);
  if (beside != 0) {
    const uint64_t last_part = room / 2 < ALL_FINDINGS_BYTES ? room / 2 : ALL_FINDINGS_BYTES;
    draft->header.findings.offset = sizeof *record + room - last_part;
    copy_findings(stack + room - last_part, last_part, beside, run);
  }
  bpf_probe_read_kernel(record, sizeof *record, &draft->header);
  bpf_ringbuf_submit(record, wakeup_flag(bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA), total));
  return 1;
}

#define DEFINE_WRITE(kib, frames)                                                            \
  __noinline int write_##kib##_##frames(struct brief_record* draft, const struct plan* plan, \
                                        const struct isoprof_recipe_run* run) {              \
    return write_record(draft, plan, run, (kib) << 10, frames##_FRAMES_BYTES);               \
  }
RECORD_CLASSES(DEFINE_WRITE, DEFINE_WRITE)

static __always_inline int write_capture(void* context, struct plan* plan, uint32_t caller) {
  struct brief_record* draft = draft_of(caller);
  if (!draft) return 0;
  fill_header(draft, plan);
  draft->header.capture.kernel_count = copy_kernel_frames(context, draft->kernel_frames, caller);
  if (settings.wall && plan->is_brief) return write_brief(draft);
  const uint32_t needed = find_with_recipe(&draft->header, plan, caller);
  // A CPU that has come online since the start has no run, and so no findings to copy from one.
  const struct isoprof_recipe_run* run = run_of(caller);
  if (!run) run = bpf_map_lookup_elem(&runs, &(uint32_t){0});
  const uint64_t frame_room = room_for_frames(plan->frame_bytes);
#define WRITE_IF_FITS(kib, frames)                                  \
  if (frame_room == frames##_FRAMES_BYTES && needed <= (kib) << 10) \
    return write_##kib##_##frames(draft, plan, run);
#define WRITE_IF_FITS_TRACEPOINT(kib, frames) \
  if (caller == FROM_TRACEPOINT) WRITE_IF_FITS(kib, frames)
  RECORD_CLASSES(WRITE_IF_FITS, WRITE_IF_FITS_TRACEPOINT)
  return 0;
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
