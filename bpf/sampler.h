// The maps and globals through which userspace drives the BPF programs.
#pragma once

#include "bpf/integers.h"

enum {
  ISOPROF_MAX_TARGETS = 32768,
  ISOPROF_MAX_WALL_THREADS = 65536,
  ISOPROF_CPUS_PER_RING = 16,
  // No record in a ring is larger: the largest stack, and what goes with it.
  ISOPROF_MAX_RECORD_BYTES = (1 << 20) + (96 << 10),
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
};

// Written by the program `introduce`, which the recorder runs once in its own context.
struct isoprof_recorder {
  uint64_t pid_namespace;
  uint64_t time_ns;
  uint32_t pid_level;
};

struct isoprof_losses {
  uint64_t samples;
  uint64_t weight_ns;
  uint64_t targets;  // children that found the map of targets full
  uint64_t waits;    // of threads that found their map full
};
