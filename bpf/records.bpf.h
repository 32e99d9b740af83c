// Turns the draft of a capture into a record in a ring.
#pragma once

#include "bpf/findings.bpf.h"
#include "bpf/plan.bpf.h"

// As it stands, it is a brief record, which takes no more of the ring than it uses.
struct draft {
  struct isoprof_bpf_record header;
  char stack[BRIEF_BYTES];
  char kernel_frames[KERNEL_BYTES];
  uint64_t frames_address;
  uint32_t caller;
};

// Where a capture's header is put together: it is too large for the BPF stack.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 2);
  __type(key, uint32_t);
  __type(value, struct draft);
} headers SEC(".maps");

static __always_inline struct draft* draft_of(uint32_t caller) {
  return bpf_map_lookup_elem(&headers, &caller);
}

// It has the newest frames of the stack, and no interpreter frames or findings.
__noinline int write_brief(struct draft* record) {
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
  capture->kernel_offset = __builtin_offsetof(struct draft, kernel_frames);
  uint64_t total = capture->kernel_offset + (uint64_t)capture->kernel_count * 8;
  OPAQUE(total);
  return total <= sizeof *record && bpf_ringbuf_output(ring, record, total, BPF_RB_NO_WAKEUP) == 0;
}

// The page after a record's stack. It is slack for copy_stack before it is filled.
struct tail {
  char kernel_frames[KERNEL_BYTES];
  char frames[FEW_FRAMES_BYTES];
};

// The compiler would make one test of the two, from which older verifiers learn no bound.
static __always_inline int is_some_up_to(uint64_t* size, uint64_t most) {
  if (*size == 0) return 0;
  OPAQUE(*size);
  return *size <= most;
}

static __always_inline void copy_frames(char* to, uint64_t room, struct draft* draft) {
  struct isoprof_capture* capture = &draft->header.capture;
  uint64_t size = (uint64_t)capture->interpreter_count * FRAME_BYTES;
  if (!is_some_up_to(&size, room) ||
      bpf_probe_read_user(to, size, (void*)draft->frames_address) == 0)
    return;
  capture->interpreter_count = 0;
  capture->flags |= ISOPROF_CAPTURE_FRAMES_CUT;
}

static __always_inline void copy_findings(char* to, uint64_t room, uint32_t offset,
                                          struct draft* draft) {
  uint64_t size = (uint64_t)draft->header.findings.count * 8;
  if (!is_some_up_to(&size, room)) return;
  const struct isoprof_recipe_run* run = run_of(draft->caller);
  if (run) bpf_probe_read_kernel(to, size, &run->words[ISOPROF_FINDINGS_AT]);
  draft->header.findings.offset = offset;
}

// The tail is `offset` bytes into its record. Returns whether the findings have had their place.
__noinline int fill_tail(struct tail* tail, uint32_t offset, struct draft* draft) {
  if (is_null(tail) || is_null(draft)) return 1;
  struct isoprof_capture* capture = &draft->header.capture;
  capture->kernel_offset = offset;
  capture->interpreter_offset = offset + KERNEL_BYTES;
  uint64_t size = (uint64_t)capture->kernel_count * 8;
  if (is_some_up_to(&size, KERNEL_BYTES))
    bpf_probe_read_kernel(tail->kernel_frames, size, draft->kernel_frames);
  const uint64_t found = (uint64_t)draft->header.findings.count * 8;
  const int fit =
      found == 0 || fit_among_frames(found, (uint64_t)capture->interpreter_count * FRAME_BYTES);
  copy_frames(tail->frames, FEW_FRAMES_BYTES, draft);
  if (!fit) return 0;
  copy_findings(tail->frames + FINDINGS_AMONG_FRAMES, FEW_FRAMES_BYTES - FINDINGS_AMONG_FRAMES,
                offset + KERNEL_BYTES + FINDINGS_AMONG_FRAMES, draft);
  return 1;
}

// `room` and `frame_room` are constants.
static __always_inline int write_sized(struct draft* draft, uint64_t room, uint64_t frame_room) {
  void* ring = ring_of_this_cpu();
  if (is_null(ring) || is_null(draft)) return 0;
  const uint64_t total = sizeof draft->header + room + KERNEL_BYTES + frame_room;
  struct isoprof_bpf_record* record = bpf_ringbuf_reserve(ring, total, 0);
  if (!record) return 0;

  struct isoprof_capture* capture = &draft->header.capture;
  char* stack = (char*)(record + 1);
  uint64_t size = capture->stack_size;
  CLAMP(size, room);
  copy_stack(stack, capture->stack_address, size, room, &capture->flags);
  struct tail* tail = (struct tail*)(stack + room);
  if (!fill_tail(tail, sizeof *record + room, draft)) {
    const uint64_t last_part = room / 2 < ALL_FINDINGS_BYTES ? room / 2 : ALL_FINDINGS_BYTES;
    copy_findings(stack + room - last_part, last_part, sizeof *record + room - last_part, draft);
  }
  if (frame_room != FEW_FRAMES_BYTES) copy_frames(tail->frames, frame_room, draft);
  bpf_probe_read_kernel(record, sizeof *record, &draft->header);
  bpf_ringbuf_submit(record, wakeup_flag(bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA), total));
  return 1;
}

// One function for all classes would be verified once for each, and from Linux 7 on, each time with
// all that comes before it.
#define DEFINE_WRITE(kib, frames)                                  \
  __noinline int write_##kib##_##frames(struct draft* draft) {     \
    return write_sized(draft, (kib) << 10, frames##_FRAMES_BYTES); \
  }
RECORD_CLASSES(DEFINE_WRITE, DEFINE_WRITE)

// `needed` is the room for the stack. Returns whether the ring has taken the record.
static __always_inline int write_record(struct draft* draft, uint32_t needed, uint64_t frame_room,
                                        uint32_t caller) {
  draft->caller = caller;
#define WRITE_IF_FITS(kib, frames)                                  \
  if (frame_room == frames##_FRAMES_BYTES && needed <= (kib) << 10) \
    return write_##kib##_##frames(draft);
#define WRITE_IF_FINE_FITS(kib, frames) \
  if (caller == FROM_TRACEPOINT) WRITE_IF_FITS(kib, frames)
  RECORD_CLASSES(WRITE_IF_FITS, WRITE_IF_FINE_FITS)
  return 0;
}
