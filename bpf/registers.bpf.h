// A thread's user registers, by CPU. These layouts are part of the kernel's ABI. Tasks and their
// registers must be pointers whose types the verifier knows, since a plain load costs a tenth of a
// helper's call.
#pragma once

#include "bpf/capture.h"
#include "bpf/kernel.bpf.h"

#if defined(__TARGET_ARCH_x86)

enum { RED_ZONE = 128 };

struct user_registers {
  uint64_t r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
  uint64_t pc;
  uint16_t cs;
  uint64_t flags, sp, ss;
};

static __always_inline uint64_t thread_pointer(struct task_struct* task) {
  return task->thread.fsbase;
}

static __always_inline int is_in_system_call(const struct user_registers* saved) {
  return (int64_t)saved->orig_ax >= 0;
}

static __always_inline void read_registers(struct isoprof_capture* capture,
                                           const struct user_registers* from) {
  capture->pc = from->pc;
  uint64_t* to = capture->registers;
  to[0] = from->ax, to[1] = from->dx, to[2] = from->cx, to[3] = from->bx;
  to[4] = from->si, to[5] = from->di, to[6] = from->bp, to[7] = from->sp;
  to[8] = from->r8, to[9] = from->r9, to[10] = from->r10, to[11] = from->r11;
  to[12] = from->r12, to[13] = from->r13, to[14] = from->r14, to[15] = from->r15;
  const uint16_t user32_cs = 0x23;
  capture->arch = from->cs == user32_cs ? 0 : 1;
}

#else

enum { RED_ZONE = 0 };

struct user_registers {
  uint64_t x[31];
  uint64_t sp, pc, pstate;
};

static __always_inline uint64_t thread_pointer(struct task_struct* task) {
  return task->thread.uw.tp_value;
}

// The call's number follows the first argument's copy.
static __always_inline int is_in_system_call(const struct user_registers* saved) {
  int number = -1;
  bpf_probe_read_kernel(&number, sizeof number, (const char*)(saved + 1) + 8);
  return number >= 0;
}

static __always_inline void read_registers(struct isoprof_capture* capture,
                                           const struct user_registers* saved) {
  uint64_t pstate;
  bpf_probe_read_kernel(capture->registers, sizeof capture->registers, saved);
  bpf_probe_read_kernel(&capture->pc, sizeof capture->pc, &saved->pc);
  bpf_probe_read_kernel(&pstate, sizeof pstate, &saved->pstate);
  const uint64_t mode32 = 0x10;
  capture->arch = pstate & mode32 ? 0 : 2;
}

#endif

// A perf_event program's context starts with the interrupted registers, in the same layout.
static __always_inline int interrupted_in_kernel(void* context) {
  return (int64_t)((struct user_registers*)context)->pc < 0;
}
