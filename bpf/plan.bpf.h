// Decides what a capture is to hold, and which ring and size of record it gets.
#pragma once

#include "bpf/capture.h"
#include "bpf/kernel.bpf.h"
#include "bpf/registers.bpf.h"
#include "bpf/rings.bpf.h"
#include "bpf/sampler.h"
#include "bpf/slot.bpf.h"
#include "bpf/stack.bpf.h"
#include "bpf/targets.bpf.h"

enum {
  SHORTENED_BYTES = 8192,
  BRIEF_BYTES = 1024,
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

// What is to be copied. The work is split among global functions, which the verifier checks once
// each, because it follows write_capture once for every size of record.
struct plan {
  uint64_t weights[ISOPROF_STATES];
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

static __always_inline uint64_t room_for_frames(uint64_t bytes) {
  return bytes <= FEW_FRAMES_BYTES ? FEW_FRAMES_BYTES : ALL_FRAMES_BYTES;
}

// A reservation's size must be a constant, so records come in classes, by the KiB for the stack and
// the room for frames. They are few, since each is a function to be verified. Room that is not
// written takes no time, but fills the ring. The FINE ones are for tracepoints, whose rate no timer
// limits.
#define RECORD_CLASSES(CLASS, FINE) \
  CLASS(8, FEW)                     \
  FINE(16, FEW)                     \
  CLASS(32, FEW)                    \
  FINE(64, FEW)                     \
  CLASS(128, FEW)                   \
  CLASS(512, FEW) CLASS(1024, FEW) CLASS(8, ALL) CLASS(128, ALL) CLASS(512, ALL) CLASS(1024, ALL)

// What a tick's record takes of the ring, but for its header.
static __always_inline uint64_t room_for(uint64_t size, uint64_t frame_room) {
#define ROOM_IF_FITS(kib, frames) \
  if (frame_room == frames##_FRAMES_BYTES && size <= (kib) << 10) return ((kib) << 10) + frame_room;
#define NO_ROOM(kib, frames)
  RECORD_CLASSES(ROOM_IF_FITS, NO_ROOM)
  return ISOPROF_MAX_RECORD_BYTES;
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
  const uint64_t needed = room_for(size, room_for_frames(plan->frame_bytes));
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
