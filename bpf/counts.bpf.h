// Takes captures for the events that are not time: those that perf counts, and first touches of
// memory.
//
// A page fault does not say whether it took a new page, nor how large. So the pages that the kernel
// allocates for users are sampled by their bytes. Such a page may yet become a file's, which shows
// only once it has been mapped. The capture therefore waits for the end of the fault, or in a call
// that maps pages, for the next of them or the call's end. The thread's user stack is the same
// then.
#pragma once

#include "bpf/capture.bpf.h"

enum {
  GFP_OF_USERS = 0x02 | 0x08,  // __GFP_HIGHMEM and __GFP_MOVABLE
  MAPPING_IS_ANONYMOUS = 1,
  ANONYMOUS_PAGES = 1,  // among the counts of a process
  TOUCHES = 4096,
};

struct touch {
  uint32_t tid;  // 0 if there is none
  uint64_t page;
  uint64_t weight;
  uint64_t pc, sp;
};

// By the kernel's own thread id, modulo their number.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, TOUCHES);
  __type(key, uint32_t);
  __type(value, struct touch);
} touches SEC(".maps");

static __always_inline uint64_t resident_bytes_of(struct task_struct* task) {
  struct mm_struct* mm = BPF_CORE_READ(task, mm);
  const struct mm_struct___atomic* older = (void*)mm;
  int64_t pages = 0;
  if (bpf_core_field_exists(older->rss_stat.count)) {
    pages = BPF_CORE_READ(older, rss_stat.count[ANONYMOUS_PAGES].counter);
  } else if (bpf_core_field_exists(mm->rss_stat[ANONYMOUS_PAGES].count)) {
    pages = BPF_CORE_READ(mm, rss_stat[ANONYMOUS_PAGES].count);
  } else {
    return 0;
  }
  return (pages > 0 ? pages : 1) * settings.page_size;
}

__noinline int note_resident_bytes(uint32_t caller) {
  struct draft* draft = draft_of(caller);
  if (draft) draft->header.resident_bytes = resident_bytes_of((void*)bpf_get_current_task());
  return 0;
}

static __always_inline void capture_count(void* context, uint64_t weight, uint32_t caller) {
  struct plan plan = {.weights = {weight}};
  const struct isoprof_target* target = target_of(bpf_get_current_task_btf(), &plan.pid);
  if (!target || !plan_slot(&plan, target->region)) return;
  if (settings.faults) note_resident_bytes(caller);
  plan_stack(&plan);
  count_capture(&plan, write_capture(context, &plan, caller));
}

// From Linux 7.0 on, a tracepoint's program can be preempted by a thread that runs the other one,
// and they share a draft.
static __always_inline void capture_touch(void* context, uint64_t weight) {
  struct isoprof_cpu* cpu = this_cpu();
  if (weight == 0 || !cpu) return;
  uint32_t pid;
  if (cpu->is_capturing) {
    if (target_of(bpf_get_current_task_btf(), &pid)) count_samples(1, weight, 0);
    return;
  }
  cpu->is_capturing = 1;
  capture_count(context, weight, FROM_TRACEPOINT);
  if ((cpu = this_cpu())) cpu->is_capturing = 0;
}

// Returns the weight of a sample of the page, which is mostly 0.
static __always_inline uint64_t weigh_page(uint64_t bytes) {
  struct isoprof_cpu* cpu = this_cpu();
  if (bytes >= settings.period || !cpu) return bytes;
  if (cpu->bytes_left == 0) cpu->bytes_left = 1 + bpf_get_prandom_u32() % settings.period;
  cpu->bytes_left -= bytes;
  if (cpu->bytes_left > 0) return 0;
  // The distances vary, so that they cannot lock onto a loop.
  cpu->bytes_left += settings.period / 2 + bpf_get_prandom_u32() % settings.period;
  if (cpu->bytes_left == 0) cpu->bytes_left = -1;
  return settings.period;
}

// Takes the current thread's page that is waiting, and returns its weight if it is anonymous.
__noinline int settle_touch(struct touch* touch) {
  if (!touch) return 0;
  touch->tid = 0;
  struct user_registers* registers = (void*)bpf_task_pt_regs(bpf_get_current_task_btf());
  const struct page* page = (void*)touch->page;
  const uint64_t mapping = (uint64_t)BPF_CORE_READ(page, mapping);
  uint64_t pc = 0, sp = 0;
  bpf_probe_read_kernel(&pc, sizeof pc, &registers->pc);
  bpf_probe_read_kernel(&sp, sizeof sp, &registers->sp);
  return mapping & MAPPING_IS_ANONYMOUS && pc == touch->pc && sp == touch->sp ? touch->weight : 0;
}

__noinline int begin_touch(struct touch* touch, uint64_t page, uint64_t weight) {
  struct task_struct* task = bpf_get_current_task_btf();
  // The kernel's own threads allocate pages only to move others there. See also on_move().
  if (!touch || task->flags & PF_WORKERS) return 0;
  struct user_registers* registers = (void*)bpf_task_pt_regs(task);
  touch->tid = task->pid;
  touch->page = page;
  touch->weight = weight;
  bpf_probe_read_kernel(&touch->pc, sizeof touch->pc, &registers->pc);
  bpf_probe_read_kernel(&touch->sp, sizeof touch->sp, &registers->sp);
  return 0;
}

static __always_inline struct touch* touch_of(uint32_t tid) {
  const uint32_t index = tid % TOUCHES;
  return bpf_map_lookup_elem(&touches, &index);
}

SEC("raw_tp/mm_page_alloc")
int on_page(struct bpf_raw_tracepoint_args* context) {
  if ((context->args[2] & GFP_OF_USERS) != GFP_OF_USERS || context->args[0] == 0) return 0;
  const uint32_t tid = bpf_get_current_pid_tgid();
  struct touch* touch = touch_of(tid);
  if (!touch) return 0;
  const uint32_t settled = touch->tid == tid ? settle_touch(touch) : 0;
  const uint64_t weight = weigh_page((uint64_t)settings.page_size << (context->args[1] & 31));
  if (weight != 0) begin_touch(touch, context->args[0], weight);
  capture_touch(context, settled);
  return 0;
}

// A user's thread moves pages too, as in a fault of NUMA balancing. This runs when it has done so.
SEC("raw_tp")
int on_move(void* context) {
  const uint32_t tid = bpf_get_current_pid_tgid();
  struct touch* touch = touch_of(tid);
  if (touch && touch->tid == tid) touch->tid = 0;
  return 0;
}

// At the end of each minor fault, or after a period of a counter.
SEC("perf_event")
int on_count(void* context) {
  uint64_t weight = settings.period;
  if (settings.faults) {
    const uint32_t tid = bpf_get_current_pid_tgid();
    struct touch* touch = touch_of(tid);
    weight = touch && touch->tid == tid ? (uint32_t)settle_touch(touch) : 0;
  }
  if (weight != 0) capture_count(context, weight, FROM_TICK);
  return 0;
}

// The faults that a call such as mmap takes for its caller raise no perf event.
SEC("raw_tp/sys_exit")
int on_call_end(void* context) {
  const uint32_t tid = bpf_get_current_pid_tgid();
  struct touch* touch = touch_of(tid);
  const uint32_t settled = touch && touch->tid == tid ? settle_touch(touch) : 0;
  capture_touch(context, settled);
  return 0;
}
