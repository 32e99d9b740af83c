// The part of the region through which recorders drive the process's own interrupter, and the ring
// in which its signal handler leaves captures. bpf/region.h gives the general rules.
#pragma once

#include "bpf/integers.h"
#include "bpf/recipe.h"

enum {
  ISOPROF_MAX_REQUESTS = 8,
  ISOPROF_MIN_RING_BYTES = 16 << 10,
  ISOPROF_MAX_RING_BYTES = 64 << 20,
};

// A library before revision 1 of the region would take the last for wall mode.
enum { ISOPROF_WANTS_CPU_TIME, ISOPROF_WANTS_WALL_TIME, ISOPROF_WANTS_ALLOCATIONS };

// Claimed, leased and freed as an isoprof_reader is. After a change, the recorder increments `wake`
// and wakes whoever waits on it. The interrupter serves the most that any request asks for.
struct isoprof_request {
  uint64_t owner;
  uint64_t heartbeat_ticks;
  uint64_t cursor;  // the recorder is done with the ring before this position
  uint64_t period;  // in nanoseconds or bytes
  uint32_t state;
  uint32_t wants;
  uint32_t registered_only;
  uint32_t ring_size;  // a power of two; it counts if no other request is being served
};

struct isoprof_sampling {
  uint32_t wake;
  uint32_t has_interrupter;
  uint64_t image;      // the same for all regions of a process, until it execs
  uint64_t ring_size;  // in use; it changes only while the ring is empty
  uint64_t head;       // positions only grow; a record lies at position % ring_size
  uint64_t lost_samples;
  uint64_t lost_weight;
  uint64_t interrupter_ns;  // its own CPU time so far
  struct isoprof_request requests[ISOPROF_MAX_REQUESTS];
  uint64_t taken_samples;  // for all recorders, with the lost ones
  // Any recorder may write it, with `id` as the stamp. Version 1.0 of the library ignores it.
  struct isoprof_recipe recipe;
};

enum {
  ISOPROF_RING_PADDING,      // up to the end of the ring: records do not wrap
  ISOPROF_RING_CAPTURE,      // an isoprof_capture
  ISOPROF_RING_MAPPING,      // an isoprof_ring_mapping, and its path
  ISOPROF_RING_THREAD_NAME,  // a uint64_t tid, and its name
  ISOPROF_RING_THREAD_EXIT,  // a uint64_t tid
  ISOPROF_RING_NOTE,         // a uint64_t 0, and a sentence for the user
  ISOPROF_RING_ALLOCATION,   // an isoprof_ring_allocation, and an isoprof_capture
  ISOPROF_RING_FREE,         // an isoprof_ring_free
};

// Any thread reserves by compare-and-swap on `head`, never past the slowest cursor plus the ring's
// size. It then fills the record, and publishes it by storing `stamp`. Text ends with a NUL.
struct isoprof_ring_record {
  uint64_t stamp;  // ~position
  uint32_t size;   // with this header; a multiple of 16
  uint32_t kind;
};

struct isoprof_ring_mapping {
  uint64_t start;
  uint64_t end;
  uint64_t file_offset;
  uint64_t inode;
};

struct isoprof_ring_allocation {
  uint64_t block;
  uint64_t caller_sp;  // the frames below it are the library's own
};

struct isoprof_ring_free {
  uint64_t block;
  uint64_t time_ns;
};
