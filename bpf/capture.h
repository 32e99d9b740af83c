// A capture: all that a backend copies from an interrupted thread. The BPF programs and the
// fallback fill the same structure, and nothing after them knows which one did.
#pragma once

#include "bpf/integers.h"

enum {
  ISOPROF_MAX_STACK_BYTES = 1 << 20,
  // A fiber's stack has no known top, and may lie in a heap that has no gap for gigabytes.
  ISOPROF_MAX_FOREIGN_STACK_BYTES = 128 << 10,
  ISOPROF_MAX_KERNEL_FRAMES = 127,
  ISOPROF_MAX_INTERPRETER_FRAMES = 4096,
  ISOPROF_MAX_FINDINGS = 8192,  // words that a recipe keeps
  ISOPROF_THREAD_NAME_BYTES = 64,
  ISOPROF_TITLE_BYTES = 64,
};

enum {
  ISOPROF_CAPTURE_NO_USER_STACK = 1 << 0,  // inside exec or exit, or a thread of the kernel
  ISOPROF_CAPTURE_TOP_KNOWN = 1 << 1,      // the copy was aimed at the top of the thread's stack
  ISOPROF_CAPTURE_CAPPED = 1 << 2,         // the stack is larger than a capture may be
  ISOPROF_CAPTURE_SHORTENED = 1 << 3,      // less was copied because the ring was filling
  ISOPROF_CAPTURE_HOLES = 1 << 4,          // pages that could not be read are zeros
  ISOPROF_CAPTURE_SLOT_UNREAD = 1 << 5,    // the thread's slot could not be read
  ISOPROF_CAPTURE_FRAMES_CUT = 1 << 6,     // the newest interpreter frames are missing
  ISOPROF_CAPTURE_UNREGISTERED = 1 << 7,   // for a ring that serves several recorders
  ISOPROF_CAPTURE_FINDINGS = 1 << 8,       // an isoprof_findings_place follows the header
};

struct isoprof_interpreter_frame {
  uint64_t anchor;
  uint32_t name;
  uint32_t line;
};

// The offsets count from the start of this structure, and are multiples of 8.
struct isoprof_capture {
  uint64_t time_ns;
  uint64_t weight;
  uint32_t pid;
  uint32_t tid;
  uint32_t flags;
  uint16_t cpu;
  uint8_t arch;   // isoprof::Arch
  uint8_t state;  // isoprof::ThreadState

  uint64_t registers[32];  // in DWARF numbering
  uint64_t pc;
  uint8_t code[8];  // at pc, or zeros: tells whether a function has built its frame yet

  // From the thread's slot, in the numbering of its region; zeros without one.
  uint64_t isolate;
  uint32_t vm_tag;
  uint32_t user_tag;
  uint32_t role;       // isoprof::Role
  uint32_t local_tid;  // in the process's own pid namespace
  char thread_name[ISOPROF_THREAD_NAME_BYTES];

  uint64_t stack_address;
  uint32_t stack_offset;
  uint32_t stack_size;
  uint32_t kernel_offset;  // addresses, the leaf first
  uint32_t kernel_count;
  uint32_t interpreter_offset;  // isoprof_interpreter_frame, the root first
  uint32_t interpreter_count;
};

// Where the words lie that a recipe has kept. It is no part of the header, whose size is fixed by
// version 1 of the region.
struct isoprof_findings_place {
  uint32_t offset;
  uint32_t count;
};

// The findings are a recipe's id and the words that it has kept. Among those may stand excerpts of
// memory. Each has this mark plus its size, then its address or 0 if it could not be read, and then
// its bytes in whole words.
#define ISOPROF_EXCERPT_MARK 0xfffe5ec700000000
// A process with several recipes has this before the findings of each.
#define ISOPROF_PART_MARK 0xfffe9a2700000000
