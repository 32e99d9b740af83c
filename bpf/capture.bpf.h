// Copies the registers and live stack of the current thread into a ring. It walks nothing in the
// kernel: a copy is cheaper, and needs no frame pointers or tables.
#pragma once

#include "bpf/capture.h"
#include "bpf/kernel.bpf.h"
#include "bpf/registers.bpf.h"
#include "bpf/sampler.h"
#include "bpf/slot.bpf.h"
#include "bpf/stack.bpf.h"
#include "bpf/targets.bpf.h"

enum {
  SHORTENED_BYTES = 8192,
  // The least room for a stack that is not short, beside room for all interpreter frames.
  ROOM_BESIDE_ALL_FRAMES = 128 << 10,
  KERNEL_BYTES = 1024,
  FRAME_BYTES = sizeof(struct isoprof_interpreter_frame),
  FEW_FRAMES_BYTES = PAGE - KERNEL_BYTES,
  ALL_FRAMES_BYTES = ISOPROF_MAX_INTERPRETER_FRAMES * FRAME_BYTES,
};

// A tick can interrupt a tracepoint's program, so each has a header of its own.
enum { FROM_TICK, FROM_TRACEPOINT };

uint64_t period_ns;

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
  __type(value, uint64_t);
} taken SEC(".maps");

// Where a capture's header is put together: it is too large for the BPF stack.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 2);
  __type(key, uint32_t);
  __type(value, struct isoprof_capture);
} headers SEC(".maps");

// What is to be copied. The work is split among global functions, which the verifier checks once
// each, because it follows write_capture once for every size of record.
struct plan {
  uint64_t weight_ns;
  uint64_t from;
  uint32_t size;
  uint32_t frame_bytes;
  uint32_t flags;
  uint32_t pid;
  uint32_t local_tid;
  uint32_t state;
  struct slot_copy slot;
};

static __always_inline void* ring_of_this_cpu(void) {
  const uint32_t index = bpf_get_smp_processor_id() / ISOPROF_CPUS_PER_RING;
  return bpf_map_lookup_elem(&rings, &index);
}

static __always_inline uint64_t room_for_frames(uint64_t bytes) {
  return bytes <= FEW_FRAMES_BYTES ? FEW_FRAMES_BYTES : ALL_FRAMES_BYTES;
}

// A reservation's size must be a constant on each path that the verifier follows, so records come
// in classes. They are few, since each costs start-up 5 ms. Room that is not written takes no
// time, but fills the ring.
static __always_inline uint64_t room_for(uint64_t size, uint64_t frame_room) {
  uint64_t room = SHORTENED_BYTES;
  if (frame_room != FEW_FRAMES_BYTES && size > room) room = ROOM_BESIDE_ALL_FRAMES;
  for (; room < ISOPROF_MAX_STACK_BYTES; room *= 4) {
    OPAQUE(room);
    if (size <= room) return room;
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

__noinline int plan_stack(struct plan* plan) {
  void* ring = ring_of_this_cpu();
  if (!plan || !ring) return 0;
  struct task_struct* task = bpf_get_current_task_btf();
  if (task->flags & (PF_EXITING | PF_WORKERS) || BPF_CORE_READ_BITFIELD(task, in_execve)) {
    plan->flags |= ISOPROF_CAPTURE_NO_USER_STACK;
    return 0;
  }
  const struct user_registers* registers = (void*)bpf_task_pt_regs(task);
  plan->from = registers->sp - RED_ZONE;
  uint64_t size =
      distance_to_top(plan->from, plan->slot.state.stack_bottom, plan->slot.state.stack_top);
  if (size < MAX_STACK_DISTANCE) {
    plan->flags |= ISOPROF_CAPTURE_TOP_KNOWN;
  } else {
    size = distance_to_gap(plan->from);
  }
  if (size > ISOPROF_MAX_STACK_BYTES) {
    size = ISOPROF_MAX_STACK_BYTES;
    plan->flags |= ISOPROF_CAPTURE_CAPPED;
  }
  // The last eighth of the ring is kept for short records.
  const uint64_t frame_room = room_for_frames(plan->frame_bytes);
  const uint64_t needed = room_for(size, frame_room) + frame_room;
  if (size > SHORTENED_BYTES &&
      bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) + needed > settings.ring_size / 8 * 7) {
    size = SHORTENED_BYTES;
    plan->flags |= ISOPROF_CAPTURE_SHORTENED;
  }
  plan->size = size;
  return 0;
}

static __always_inline void describe(struct isoprof_capture* capture, const struct plan* plan,
                                     struct task_struct* task) {
  read_registers(capture, (void*)bpf_task_pt_regs(task));
  capture->time_ns = bpf_ktime_get_ns();
  capture->weight_ns = plan->weight_ns;
  capture->pid = plan->pid;
  capture->tid = recorder.pid_level == 0 ? task->pid : id_of(task);
  capture->local_tid = plan->local_tid;
  capture->cpu = bpf_get_smp_processor_id();
  capture->state = plan->state;
  capture->flags = plan->flags;
  capture->stack_address = plan->from;
  capture->stack_offset = sizeof *capture;
  capture->stack_size = plan->size;
  capture->kernel_count = 0;
  capture->interpreter_count = plan->frame_bytes / FRAME_BYTES;
  isoprof_label_capture(capture, &plan->slot.state, &plan->slot.isolate);
  __builtin_memcpy(capture->thread_name, plan->slot.state.name, sizeof capture->thread_name);
}

__noinline int fill_header(struct isoprof_capture* capture, const struct plan* plan) {
  if (!capture || !plan) return 0;
  describe(capture, plan, bpf_get_current_task_btf());
  bpf_probe_read_user(capture->code, sizeof capture->code, (void*)capture->pc);
  return 0;
}

// The page after the stack is slack for copy_stack, and then holds the frames.
static __always_inline int write_capture(void* context, const struct plan* plan, uint32_t caller) {
  void* ring = ring_of_this_cpu();
  const uint32_t key = caller;
  struct isoprof_capture* header = bpf_map_lookup_elem(&headers, &key);
  if (!ring || !header) return 0;
  fill_header(header, plan);

  uint64_t size = plan->size;
  uint64_t frame_bytes = plan->frame_bytes;
  uint64_t frame_room = room_for_frames(frame_bytes);
  OPAQUE(frame_room);
  uint64_t room = room_for(size, frame_room);
  OPAQUE(room);
  const uint64_t total = sizeof *header + room + KERNEL_BYTES + frame_room;
  struct isoprof_capture* capture = bpf_ringbuf_reserve(ring, total, 0);
  if (!capture) return 0;
  bpf_probe_read_kernel(capture, sizeof *header, header);
  capture->kernel_offset = sizeof *capture + room;
  capture->interpreter_offset = sizeof *capture + room + KERNEL_BYTES;

  char* stack = (char*)(capture + 1);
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
  if (caller == FROM_TRACEPOINT || (plan->state == 0 && interrupted_in_kernel(context))) {
    // The program itself and the two functions that call it are left out.
    const uint64_t skipped = caller == FROM_TRACEPOINT ? 3 : 0;
    const long bytes = bpf_get_stack(context, stack + room, ISOPROF_MAX_KERNEL_FRAMES * 8, skipped);
    if (bytes > 0) capture->kernel_count = (uint64_t)bytes / 8;
  }

  // The recorder polls. It is woken only when the ring fills faster than that.
  const uint64_t past_mark = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) - settings.ring_size / 8;
  bpf_ringbuf_submit(
      capture, past_mark < total + BPF_RINGBUF_HDR_SZ ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
  return 1;
}

static __always_inline void count_capture(const struct plan* plan, int written) {
  const uint32_t zero = 0;
  uint64_t* taken_here = bpf_map_lookup_elem(&taken, &zero);
  if (taken_here) __sync_fetch_and_add(taken_here, 1);
  if (written) return;
  __sync_fetch_and_add(&losses.weight_ns, plan->weight_ns);
  __sync_fetch_and_add(&losses.samples, 1);
}
