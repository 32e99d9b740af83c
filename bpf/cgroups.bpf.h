// A thread's group in the hierarchy of cgroup v2. Its path is noted at the tick, since a brief
// group has gone by the time that the recorder could look for it.
#pragma once

#include "bpf/kernel.bpf.h"
#include "bpf/sampler.h"

// By id.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 256);
  __type(key, uint64_t);
  __type(value, struct isoprof_cgroup_path);
} cgroup_paths SEC(".maps");

struct isoprof_cgroup_path no_path;

// A group is passed as a number, since a global function takes no pointer of the kernel's.
static __always_inline uint64_t cgroup_of(struct task_struct* task) {
  return bpf_core_field_exists(task->cgroups) ? (uint64_t)BPF_CORE_READ(task, cgroups, dfl_cgrp)
                                              : 0;
}

static __always_inline uint64_t id_of_cgroup(uint64_t group) {
  struct cgroup* cgroup = (void*)group;
  return bpf_core_field_exists(cgroup->kn) ? BPF_CORE_READ(cgroup, kn, id) : 0;
}

// `task` is one that the verifier knows the type of.
static __always_inline uint64_t cgroup_id_of(struct task_struct* task) {
  return bpf_core_field_exists(task->cgroups) ? task->cgroups->dfl_cgrp->kn->id : 0;
}

static __always_inline uint64_t parent_of_cgroup(uint64_t group) {
  struct cgroup* cgroup = (void*)group;
  return bpf_core_field_exists(cgroup->kn) ? (uint64_t)BPF_CORE_READ(cgroup, self.parent, cgroup)
                                           : 0;
}

__noinline int is_within_cgroup(uint64_t group, uint64_t id) {
#pragma nounroll
  for (int level = 0; level < ISOPROF_MAX_CGROUP_DESCENT && group != 0; ++level) {
    if (id_of_cgroup(group) == id) return 1;
    group = parent_of_cgroup(group);
  }
  return 0;
}

__noinline int note_cgroup_path(uint64_t group) {
  const uint64_t id = id_of_cgroup(group);
  bpf_map_update_elem(&cgroup_paths, &id, &no_path, BPF_NOEXIST);
  struct isoprof_cgroup_path* path = bpf_map_lookup_elem(&cgroup_paths, &id);
  if (!path) return 0;
#pragma nounroll
  for (int level = 0; level < ISOPROF_CGROUP_LEVELS; ++level) {
    struct cgroup* cgroup = (void*)group;
    if (!bpf_core_field_exists(cgroup->kn)) break;
    bpf_probe_read_kernel_str(path->names[level], sizeof path->names[0],
                              BPF_CORE_READ(cgroup, kn, name));
    group = parent_of_cgroup(group);
  }
  path->is_complete = 1;
  return 0;
}
