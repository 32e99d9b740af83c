// The few kernel types that the programs use. libbpf relocates each field for the running kernel,
// so nothing here depends on the kernel of the build machine.
#pragma once

// clang-format off
#include <linux/types.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
// clang-format on

#include "bpf/integers.h"

#define E2BIG 7
#define PF_EXITING 0x4
// PF_IO_WORKER, PF_USER_WORKER and PF_KTHREAD: threads that run only in the kernel.
#define PF_WORKERS (0x10 | 0x4000 | 0x200000)

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
  int counter;
} atomic_t;

struct signal_struct {
  atomic_t live;
};

struct percpu_counter {
  int64_t count;
};

// Before Linux 6.2.
struct mm_struct___atomic {
  struct mm_rss_stat {
    struct {
      int64_t counter;
    } count[4];
  } rss_stat;
};

struct page {
  void* mapping;
};

struct mm_struct {
  struct percpu_counter rss_stat[4];
  unsigned long start_stack;
  unsigned long arg_start;
  unsigned long env_end;
};

struct kernfs_node {
  const char* name;
  uint64_t id;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  struct kernfs_node* kn;
};

struct css_set {
  struct cgroup* dfl_cgrp;
};

struct pid_namespace;

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct thread_struct {
#if defined(__TARGET_ARCH_x86)
  unsigned long fsbase;
#else
  struct {
    unsigned long tp_value;
  } uw;
#endif
};

struct sched_entity {
  uint64_t sum_exec_runtime;
};

struct rq {
  uint64_t prev_irq_time;  // only with CONFIG_IRQ_TIME_ACCOUNTING
};

struct task_struct {
  unsigned int __state;
  void* stack;
  unsigned int flags;
  unsigned int on_cpu;
  int pid;
  int tgid;
  unsigned in_execve : 1;
  uint64_t start_time;
  unsigned long nvcsw;
  unsigned long nivcsw;
  struct sched_entity se;
  char comm[16];
  struct css_set* cgroups;
  struct mm_struct* mm;
  struct task_struct* group_leader;
  struct task_struct* real_parent;
  struct pid* thread_pid;
  struct signal_struct* signal;
  struct thread_struct thread;
};

struct bpf_iter__task {
  void* meta;
  struct task_struct* task;
};

#pragma clang attribute pop

// Keeps the compiler from reasoning about a value, so that a check that the verifier needs stays.
#define OPAQUE(value) asm volatile("" : "+r"(value))
// A test in C may look at one copy of a value while another is spilled, which older verifiers then
// take to have no bound.
#define CLAMP(value, most) asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "r"(most))

// Before Linux 5.18, arm64 has no other atomic instruction of BPF. Newer compilers would make
// another of __sync_fetch_and_add.
static __always_inline void atomic_add(uint64_t* word, uint64_t value) {
  asm volatile("lock *(u64 *)(%1 + 0) += %0" : "+r"(value) : "r"(word) : "memory");
}
