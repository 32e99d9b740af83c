// Which processes become targets by themselves, and how their names are matched. The BPF programs
// and the recorder share this.
#pragma once

#include "bpf/integers.h"

enum {
  ISOPROF_SCOPE_LISTED,  // only those that the recorder adds, with their children
  ISOPROF_SCOPE_ALL,
  ISOPROF_SCOPE_CGROUP,
  ISOPROF_SCOPE_NAMES,
};

// The kernel keeps so much of a process's name.
enum { ISOPROF_COMM_BYTES = 15 };

struct isoprof_process_name {
  char text[ISOPROF_COMM_BYTES + 1];
};

// Globs, as one automaton with a bit for each state. A glob of n characters has n + 1 states in a
// row, and a star is a loop on one of them.
struct isoprof_globs {
  uint64_t starts;
  uint64_t loops;
  uint64_t ends;
  uint64_t leaving[256];  // by byte, the states that it moves on from
};

static inline __attribute__((always_inline)) int isoprof_globs_match(
    const volatile struct isoprof_globs* globs, const struct isoprof_process_name* name) {
  uint64_t states = globs->starts;
  for (int at = 0; at < ISOPROF_COMM_BYTES && name->text[at] != 0; ++at)
    states = (states & globs->leaving[(uint8_t)name->text[at]]) << 1 | (states & globs->loops);
  return (states & globs->ends) != 0;
}
