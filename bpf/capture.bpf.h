// Copies the registers and live stack of the current thread into a ring. It unwinds nothing in the
// kernel: a copy is cheaper, and needs no frame pointers or tables.
#pragma once

#include "bpf/capture.h"
#include "bpf/kernel.bpf.h"
#include "bpf/recipe.bpf.h"
#include "bpf/registers.bpf.h"
#include "bpf/sampler.h"
#include "bpf/slot.bpf.h"
#include "bpf/stack.bpf.h"
#include "bpf/targets.bpf.h"

enum {
  SHORTENED_BYTES = 8192,
  BRIEF_BYTES = 1024,
  // The least room for a stack that is not short, beside room for all interpreter frames.
  ROOM_BESIDE_ALL_FRAMES = 128 << 10,
  KERNEL_BYTES = 1024,
  FRAME_BYTES = sizeof(struct isoprof_interpreter_frame),
  FEW_FRAMES_BYTES = PAGE - KERNEL_BYTES,
  ALL_FRAMES_BYTES = ISOPROF_MAX_INTERPRETER_FRAMES * FRAME_BYTES,
  // A recipe's findings share the room of few frames, and start this far into it. If they do not
  // fit there, they take the end of the stack's room: half of it, and at most what they can need.
  FINDINGS_AMONG_FRAMES = 512,
  ALL_FINDINGS_BYTES = ISOPROF_MAX_FINDINGS * 8,
};

// A tick can interrupt a tracepoint's program, so each has a header of its own.
enum { FROM_TICK, FROM_TRACEPOINT };

uint64_t period_ns;
// The end of the recording, once it is known. Waits count up to it, however late they are found.
uint64_t stopped_ns;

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

// One for each CPU and caller. A run is too large for a map that the kernel keeps by CPU.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(uint32_t));
  __uint(value_size, sizeof(struct isoprof_recipe_run));
} runs SEC(".maps");

// What is to be copied. The work is split among global functions, which the verifier checks once
// each, because it follows write_capture once for every size of record.
struct plan {
  uint64_t weights_ns[ISOPROF_STATES];
  uint64_t from;
  uint32_t distance;  // to the top of the stack, or MAX_STACK_DISTANCE if that is not known
  uint32_t size;
  uint32_t frame_bytes;
  uint32_t flags;
  uint32_t pid;
  uint32_t local_tid;
  uint32_t is_brief;
  struct slot_copy slot;
};

static __always_inline uint64_t recording_clock(void) {
  const uint64_t now_ns = bpf_ktime_get_ns();
  return settings.wall && now_ns > stopped_ns ? stopped_ns : now_ns;
}

static __always_inline struct isoprof_cpu* this_cpu(void) {
  const uint32_t zero = 0;
  return bpf_map_lookup_elem(&cpus, &zero);
}

static __always_inline void* ring_of_this_cpu(void) {
  const struct isoprof_cpu* cpu = this_cpu();
  const uint32_t index = cpu ? cpu->ring : 0;
  return bpf_map_lookup_elem(&rings, &index);
}

static __always_inline struct isoprof_recipe_run* run_of(uint32_t caller) {
  const uint32_t key = bpf_get_smp_processor_id() * (settings.wall ? 2 : 1) + caller;
  return bpf_map_lookup_elem(&runs, &key);
}

// As a recipe is told it.
static __always_inline uint64_t stack_end_of(const struct plan* plan) {
  return plan->from +
         (plan->distance < MAX_STACK_DISTANCE ? plan->distance : ISOPROF_MAX_FOREIGN_STACK_BYTES);
}

static __always_inline void aim_at_top_of(const struct isoprof_recipe_run* run, struct plan* plan) {
  const uint64_t distance = run->stack_top - plan->from;
  if (distance < MAX_STACK_DISTANCE) plan->distance = distance;
}

static __always_inline uint64_t room_for_frames(uint64_t bytes) {
  return bytes <= FEW_FRAMES_BYTES ? FEW_FRAMES_BYTES : ALL_FRAMES_BYTES;
}

// A reservation's size must be a constant on each path that the verifier follows, so records come
// in classes. They are few, since each costs start-up 5 ms. Room that is not written takes no
// time, but fills the ring. Tracepoints have finer classes, since no timer limits their rate.
static __always_inline uint64_t room_for(uint64_t size, uint64_t frame_room, uint32_t caller) {
  uint64_t room = SHORTENED_BYTES;
  if (frame_room != FEW_FRAMES_BYTES && size > room) room = ROOM_BESIDE_ALL_FRAMES;
  while (room < ISOPROF_MAX_STACK_BYTES) {
    OPAQUE(room);
    if (size <= room) return room;
    room *= caller == FROM_TRACEPOINT && room < ROOM_BESIDE_ALL_FRAMES ? 2 : 4;
  }
  return ISOPROF_MAX_STACK_BYTES;
}

// Returns whether the thread is to be sampled.
static __always_inline int apply_slot(struct plan* plan) {
  const struct slot_copy* slot = &plan->slot;
  if (slot->unread) plan->flags |= ISOPROF_CAPTURE_SLOT_UNREAD;
  uint32_t frames = slot->state.frame_count;
  if (frames > ISOPROF_MAX_INTERPRETER_FRAMES) {
    frames = ISOPROF_MAX_INTERPRETER_FRAMES;
    plan->flags |= ISOPROF_CAPTURE_FRAMES_CUT;
  }
  plan->frame_bytes = frames * FRAME_BYTES;
  if (settings.registered_only && !slot->state.registered && !slot->unread) return 0;
  return isoprof_slot_is_sampled(&slot->state, &slot->isolate);
}

__noinline int plan_slot(struct plan* plan, uint64_t region) {
  if (!plan) return 0;
  if (region != 0) {
    plan->local_tid = local_id_of(bpf_get_current_task_btf());
    read_slot(&plan->slot, region, plan->local_tid);
  }
  return apply_slot(plan);
}

// Sets the size of the copy from the distance to the top.
__noinline int fit_stack(struct plan* plan, uint64_t most) {
  void* ring = ring_of_this_cpu();
  if (!plan || !ring) return 0;
  plan->flags &= ~(ISOPROF_CAPTURE_TOP_KNOWN | ISOPROF_CAPTURE_CAPPED | ISOPROF_CAPTURE_SHORTENED);
  uint64_t size = plan->distance;
  if (size < MAX_STACK_DISTANCE) {
    plan->flags |= ISOPROF_CAPTURE_TOP_KNOWN;
  } else {
    size = distance_to_gap(plan->from);
  }
  if (size > most) {
    size = most;
    plan->flags |= ISOPROF_CAPTURE_CAPPED;
  }
  // The last eighth of the ring is kept for short records.
  const uint64_t frame_room = room_for_frames(plan->frame_bytes);
  const uint64_t needed = room_for(size, frame_room, FROM_TICK) + frame_room;
  if (size > SHORTENED_BYTES &&
      bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) + needed > settings.ring_size / 8 * 7) {
    size = SHORTENED_BYTES;
    plan->flags |= ISOPROF_CAPTURE_SHORTENED;
  }
  plan->size = size;
  return 0;
}

__noinline int plan_stack(struct plan* plan) {
  void* ring = ring_of_this_cpu();
  if (!plan || !ring) return 0;
  // Thousands of threads may wake at once, and leave the recorder no CPU. So in wall mode the last
  // three eighths of the ring are kept for brief records, of which 12 MiB hold some 7,000.
  plan->is_brief =
      settings.wall && bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > settings.ring_size / 8 * 5;
  struct task_struct* task = bpf_get_current_task_btf();
  if (task->flags & (PF_EXITING | PF_WORKERS) || BPF_CORE_READ_BITFIELD(task, in_execve)) {
    plan->flags |= ISOPROF_CAPTURE_NO_USER_STACK;
    return 0;
  }
  const struct user_registers* registers = (void*)bpf_task_pt_regs(task);
  plan->from = registers->sp - RED_ZONE;
  plan->distance =
      distance_to_top(plan->from, plan->slot.state.stack_bottom, plan->slot.state.stack_top);
  // The search for a gap is left until the recipe has had its chance to tell the top.
  if (plan->distance < MAX_STACK_DISTANCE || !recipe_of(plan->pid))
    return fit_stack(plan, ISOPROF_MAX_STACK_BYTES);
  plan->size = SHORTENED_BYTES;
  return 0;
}

static __always_inline void describe(struct isoprof_bpf_record* record, const struct plan* plan,
                                     struct task_struct* task) {
  struct isoprof_capture* capture = &record->capture;
  __builtin_memcpy(record->weights_ns, plan->weights_ns, sizeof record->weights_ns);
  read_registers(capture, (void*)bpf_task_pt_regs(task));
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
}

__noinline int fill_header(struct isoprof_bpf_record* record, const struct plan* plan) {
  if (!record || !plan) return 0;
  describe(record, plan, bpf_get_current_task_btf());
  const struct isoprof_cpu* cpu = this_cpu();
  record->pace_ns = cpu ? cpu->pace_ns : 0;
  struct isoprof_capture* capture = &record->capture;
  bpf_probe_read_user(capture->code, sizeof capture->code, (void*)capture->pc);
  return 0;
}

static __always_inline int fit_among_frames(uint64_t found, uint64_t frame_bytes) {
  return found <= FEW_FRAMES_BYTES - FINDINGS_AMONG_FRAMES && frame_bytes <= FINDINGS_AMONG_FRAMES;
}

// Follows the target's recipe, if it has one, which may change the plan. Returns how much room the
// stack needs, with the findings that go there.
__noinline int find_with_recipe(struct isoprof_bpf_record* record, struct plan* plan,
                                uint32_t caller) {
  if (is_null(record) || is_null(plan)) return 0;
  record->findings.count = 0;
  struct isoprof_recipe_run* run = has_recipes ? run_of(caller) : 0;
  if (!run || !follow_recipe(run, &record->capture, stack_end_of(plan))) return plan->size;
  const uint64_t found = run->count * 8;
  const uint64_t beside = fit_among_frames(found, plan->frame_bytes) ? 0 : found;
  aim_at_top_of(run, plan);
  fit_stack(plan, ISOPROF_MAX_STACK_BYTES - (beside ? ALL_FINDINGS_BYTES : 0));
  record->findings.count = run->count;
  record->capture.flags = plan->flags | ISOPROF_CAPTURE_FINDINGS;
  record->capture.stack_size = plan->size;
  if (beside == 0) return plan->size;
  const uint64_t larger = plan->size > beside ? plan->size : beside;
  return larger + (larger < ALL_FINDINGS_BYTES ? larger : ALL_FINDINGS_BYTES);
}

// Returns the size of the findings if they have a place that is `offset` bytes into the record.
__noinline int place_findings(struct isoprof_bpf_record* record, uint32_t offset,
                              uint32_t is_among_frames) {
  if (!record) return 0;
  const uint32_t size = record->findings.count * 8;
  if (fit_among_frames(size, record->capture.interpreter_count * FRAME_BYTES) != is_among_frames)
    return 0;
  record->findings.offset = offset;
  return size;
}

// The verifier follows this for every size of record, so it has few branches.
static __always_inline void copy_findings(struct isoprof_bpf_record* record,
                                          const struct isoprof_recipe_run* run, uint64_t offset,
                                          uint64_t most, uint32_t is_among_frames) {
  uint64_t size = (uint32_t)place_findings(record, offset, is_among_frames);
  OPAQUE(size);
  if (size <= most)
    bpf_probe_read_kernel((char*)record + offset, size, &run->words[ISOPROF_FINDINGS_AT]);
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
  fill_header(&draft->header, plan);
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
  OPAQUE(size);
  OPAQUE(frame_bytes);
  if (size <= room && frame_bytes <= frame_room) {
    capture->flags |= copy_stack(stack, plan->from, size, room);
    const uint64_t frames = plan->slot.address + __builtin_offsetof(struct isoprof_slot, frames);
    if (frame_bytes != 0 &&
        bpf_probe_read_user(stack + room + KERNEL_BYTES, frame_bytes, (void*)frames) != 0) {
      capture->interpreter_count = 0;
      capture->flags |= ISOPROF_CAPTURE_FRAMES_CUT;
    }
  }
  capture->kernel_count = copy_kernel_frames(context, stack + room, caller);
  const uint64_t last_part = room / 2 < ALL_FINDINGS_BYTES ? room / 2 : ALL_FINDINGS_BYTES;
  copy_findings(record, run, sizeof *record + room - last_part, last_part, 0);
  copy_findings(record, run, sizeof *record + room + KERNEL_BYTES + FINDINGS_AMONG_FRAMES,
                FEW_FRAMES_BYTES - FINDINGS_AMONG_FRAMES, 1);

  // The recorder polls. It is woken only when the ring fills faster than that.
  const uint64_t past_mark = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) - settings.ring_size / 8;
  bpf_ringbuf_submit(
      record, past_mark < total + BPF_RINGBUF_HDR_SZ ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
  return 1;
}

static __always_inline void count_samples(uint64_t count, uint64_t weight_ns, int are_kept) {
  struct isoprof_cpu* cpu = this_cpu();
  if (cpu) atomic_add(&cpu->taken, count);
  if (are_kept) return;
  atomic_add(&losses.weight_ns, weight_ns);
  atomic_add(&losses.samples, count);
}

__noinline int count_capture(const struct plan* plan, int written) {
  if (!plan) return 0;
  for (int state = 0; state < ISOPROF_STATES; ++state) {
    if (plan->weights_ns[state] != 0) count_samples(1, plan->weights_ns[state], written);
  }
  return 0;
}
