// The maps and globals through which userspace drives the BPF programs.
#pragma once

#include "bpf/capture.h"
#include "bpf/integers.h"
#include "bpf/scope.h"

enum {
  ISOPROF_MAX_TARGETS = 32768,
  ISOPROF_MAX_RECIPES = 1024,
  ISOPROF_MAX_WALL_THREADS = 65536,
  ISOPROF_CPUS_PER_RING = 16,
  // No record in a ring is larger: the largest stack, and what goes with it.
  ISOPROF_MAX_RECORD_BYTES = (1 << 20) + (132 << 10),
  ISOPROF_SWEEP_RING_BYTES = 4 << 20,
  ISOPROF_MAX_CGROUP_DESCENT = 64,
  ISOPROF_CGROUP_LEVELS = 13,
};

// The values of isoprof::ThreadState.
enum { ISOPROF_RUNNING, ISOPROF_BLOCKED, ISOPROF_WAITING_FOR_CPU, ISOPROF_STATES };

enum { ISOPROF_WOKEN_BY_THREAD, ISOPROF_WOKEN_BY_INTERRUPT, ISOPROF_WOKEN_WITHOUT_ROOM };

// The end of a wait that has a sample. It goes with a capture of the waker, if that is a target and
// the ring has room. Otherwise it is a record of its own.
struct isoprof_wake {
  uint64_t time_ns;
  uint64_t since_ns;
  uint32_t woken_tid;
  uint32_t sleeps;
  uint32_t kind;
  uint32_t pid;  // this and the rest are the waker's
  uint32_t tid;
  char thread_name[16];
  char process_name[16];
};

// The start of a record in a ring. One copy of the stack serves a sample for each state that has a
// weight, so the capture's own `state` and `weight` are unset. Its kernel frames are those of
// the running sample, if there is one.
struct isoprof_bpf_record {
  struct isoprof_capture capture;
  struct isoprof_findings_place findings;
  uint64_t weights[ISOPROF_STATES];
  uint32_t pace_ns;                     // of its CPU
  uint32_t sleeps;                      // how often the thread has blocked
  uint64_t cgroup;                      // its id
  char title[ISOPROF_TITLE_BYTES + 8];  // ends with a NUL
  uint64_t resident_bytes;              // with a page fault: its process's anonymous ones, or 0
  struct isoprof_wake wake;             // unless its `woken_tid` is 0
};

// Comes before the exec with which a process enters the scope or leaves it. A nudge only wakes the
// recorder.
enum { ISOPROF_NOTICE_NUDGE, ISOPROF_NOTICE_ENTERS, ISOPROF_NOTICE_LEAVES };

// The kinds of record in a ring are told apart by their sizes. Each starts with its time.
struct isoprof_notice {
  uint64_t time_ns;
  uint32_t pid;
  uint32_t parent_pid;  // of one that enters
  uint64_t kind;
};

// The names of a group and its ancestors, upwards. The root's is empty.
struct isoprof_cgroup_path {
  char names[ISOPROF_CGROUP_LEVELS][128];
  uint64_t is_complete;
};

struct isoprof_cpu {
  uint64_t taken;         // samples, with the lost ones
  uint64_t ring;          // the index of its ring
  uint32_t ticks;         // that have sampled a target
  uint32_t pace_ns;       // see pace.bpf.h
  int64_t bytes_left;     // until a page is sampled; 0 before the first
  uint64_t is_capturing;  // see capture_touch()
};

// What one step of the sweep is to do.
struct isoprof_sweep {
  uint64_t until_ns;
  uint64_t least_wait_ns;  // a thread that has waited less is left for later
  uint32_t threads_left;
};

// A value in the map of targets. The key is the process id in the recorder's pid namespace.
struct isoprof_target {
  uint64_t region;  // its address in the process, or 0
  uint32_t awaits_exec;
};

// Set before loading, so that the verifier drops what is not used.
struct isoprof_settings {
  uint64_t ring_size;
  uint32_t registered_only;
  uint32_t follow_children;
  uint32_t wall;
  uint32_t sweeps;  // which takes Linux 5.18
  uint32_t scope;
  uint64_t cgroup;  // the id of the scope's
  struct isoprof_globs names;
  uint32_t wakers;
  uint32_t faults;   // the event is page faults,
  uint32_t counter;  // or one that perf counts
  uint32_t page_size;
  uint64_t period;  // of either
};

// Written by the program `introduce`, which the recorder runs once in its own context.
struct isoprof_recorder {
  uint64_t pid_namespace;
  uint64_t time_ns;
  uint32_t pid_level;
  uint32_t pid;
};

struct isoprof_losses {
  uint64_t samples;
  uint64_t weight;
  uint64_t targets;  // processes that found the map of targets full
  uint64_t waits;    // of threads that found their map full
};
