// The map of targets, and the programs that keep it at fork, exec and exit, and when a VM starts.
#pragma once

#include "bpf/advert.h"
#include "bpf/cgroups.bpf.h"
#include "bpf/kernel.bpf.h"
#include "bpf/recipe.h"
#include "bpf/rings.bpf.h"
#include "bpf/sampler.h"

struct isoprof_recorder recorder;
struct isoprof_losses losses;

// Preallocated: before Linux 6.1, the verifier allows a perf_event program no other hash map.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, ISOPROF_MAX_TARGETS);
  __type(key, uint32_t);
  __type(value, struct isoprof_target);
} targets SEC(".maps");

// A process leaves `targets` when its last thread starts to exit, before its pid can be reused.
// Freeing its memory may take long after that, so it is remembered here, by pid and start time.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 1024);
  __type(key, uint32_t);
  __type(value, uint64_t);
} exiting SEC(".maps");

// By the same key. A recipe lasts until an exec, and a child inherits it.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, ISOPROF_MAX_RECIPES);
  __type(key, uint32_t);
  __type(value, struct isoprof_recipe);
} recipes SEC(".maps");

// Until it is set, no target pays for a look into that map.
uint32_t has_recipes;

static __always_inline const struct isoprof_recipe* recipe_of(uint32_t pid) {
  return has_recipes ? bpf_map_lookup_elem(&recipes, &pid) : 0;
}

static __always_inline void drop_recipe(uint32_t pid) {
  if (has_recipes) bpf_map_delete_elem(&recipes, &pid);
}

static __always_inline const struct upid* number_at(struct pid* pid, uint32_t level) {
  return (void*)&pid->numbers[0] + level * bpf_core_type_size(struct upid);
}

// The thread's id in the recorder's pid namespace, or 0 if it cannot be seen from there.
static __always_inline uint32_t id_of(struct task_struct* task) {
  if (recorder.pid_level == 0) return BPF_CORE_READ(task, pid);
  struct pid* pid = BPF_CORE_READ(task, thread_pid);
  if (BPF_CORE_READ(pid, level) < recorder.pid_level) return 0;
  const struct upid* number = number_at(pid, recorder.pid_level);
  return (uint64_t)BPF_CORE_READ(number, ns) == recorder.pid_namespace ? BPF_CORE_READ(number, nr)
                                                                       : 0;
}

// The id that the thread itself sees. `task` is one that the verifier knows the type of.
static __always_inline uint32_t local_id_of(struct task_struct* task) {
  if (task->thread_pid->level == 0) return task->pid;
  struct pid* pid = BPF_CORE_READ(task, thread_pid);
  const struct upid* number = number_at(pid, BPF_CORE_READ(pid, level));
  return BPF_CORE_READ(number, nr);
}

static __always_inline uint32_t current_pid(struct task_struct* task) {
  if (recorder.pid_level == 0) return bpf_get_current_pid_tgid() >> 32;
  return id_of(BPF_CORE_READ(task, group_leader));
}

__noinline int matches_names(const struct isoprof_process_name* name) {
  return name && isoprof_globs_match(&settings.names, name);
}

static __always_inline int is_outside_cgroup(struct task_struct* task) {
  return settings.scope == ISOPROF_SCOPE_CGROUP &&
         !is_within_cgroup(cgroup_of(task), settings.cgroup);
}

// `name` is an address in the kernel.
__noinline int may_adopt(uint32_t pid, uint64_t name) {
  if (pid == 0 || pid == recorder.pid) return 0;
  if (settings.scope != ISOPROF_SCOPE_NAMES) return 1;
  struct isoprof_process_name copy = {};
  bpf_probe_read_kernel_str(&copy, sizeof copy, (void*)name);
  return matches_names(&copy);
}

// Returns whether the process is a target now.
__noinline int adopt(uint32_t pid) {
  const struct isoprof_target target = {};
  if ((int)bpf_map_update_elem(&targets, &pid, &target, BPF_NOEXIST) != -E2BIG) return 1;
  atomic_add(&losses.targets, 1);
  return 0;
}

// A process of the scope becomes a target when it is first met. One that has matched by name stays
// a target until its next exec, as servers rename themselves.
static __always_inline const struct isoprof_target* find_target(struct task_struct* task,
                                                                const uint32_t* pid) {
  if (is_outside_cgroup(task)) return 0;
  const struct isoprof_target* target = bpf_map_lookup_elem(&targets, pid);
  if (target || settings.scope == ISOPROF_SCOPE_LISTED || task->flags & PF_EXITING) return target;
  // An exec judges the new name while the process still bears its old one.
  if (settings.scope == ISOPROF_SCOPE_NAMES && BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
    return 0;
  struct task_struct* leader = BPF_CORE_READ(task, group_leader);
  return may_adopt(*pid, (uint64_t)&leader->comm) && adopt(*pid)
             ? bpf_map_lookup_elem(&targets, pid)
             : 0;
}

// Null unless the thread is to be sampled.
static __always_inline const struct isoprof_target* target_of(struct task_struct* task,
                                                              uint32_t* pid) {
  *pid = recorder.pid_level == 0 ? task->tgid : id_of(task->group_leader);
  const struct isoprof_target* target = find_target(task, pid);
  return target && !target->awaits_exec && !(task->flags & PF_EXITING) ? target : 0;
}

static __always_inline int is_exiting_target(struct task_struct* task, uint32_t pid) {
  if (!(task->flags & PF_EXITING)) return 0;
  const uint64_t* start_time = bpf_map_lookup_elem(&exiting, &pid);
  return start_time && *start_time == BPF_CORE_READ(task, group_leader, start_time);
}

SEC("raw_tp")
int introduce(void* context) {
  struct pid* pid = BPF_CORE_READ((struct task_struct*)bpf_get_current_task(), thread_pid);
  const uint32_t level = BPF_CORE_READ(pid, level);
  const struct upid* number = number_at(pid, level);
  recorder.pid_level = level;
  recorder.pid_namespace = (uint64_t)BPF_CORE_READ(number, ns);
  recorder.pid = current_pid((void*)bpf_get_current_task());
  recorder.time_ns = bpf_ktime_get_ns();
  return 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args* context) {
  struct task_struct* child = (void*)context->args[1];
  if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid)) return 0;
  const uint32_t parent_pid = current_pid((void*)context->args[0]);
  const uint32_t child_pid = id_of(child);
  const struct isoprof_target* parent = bpf_map_lookup_elem(&targets, &parent_pid);
  const struct isoprof_target target = {};
  // Userspace may have set one for a process with that pid that had just ended.
  drop_recipe(child_pid);
  if (!parent || parent->awaits_exec || !settings.follow_children) {
    // Userspace may have added a process that had already begun to exit.
    bpf_map_delete_elem(&targets, &child_pid);
  } else if (bpf_map_update_elem(&targets, &child_pid, &target, BPF_ANY) != 0) {
    atomic_add(&losses.targets, 1);
  } else {
    // A VM's forked worker is read from its first tick on.
    const struct isoprof_recipe* recipe = recipe_of(parent_pid);
    if (recipe) bpf_map_update_elem(&recipes, &child_pid, recipe, BPF_ANY);
  }
  return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(struct bpf_raw_tracepoint_args* context) {
  const uint32_t pid = current_pid((void*)context->args[0]);
  struct isoprof_target* target = bpf_map_lookup_elem(&targets, &pid);
  if (!target) return 0;
  *target = (struct isoprof_target){};
  if (is_dozing) send_notice(ISOPROF_NOTICE_NUDGE, pid, 0);
  return 0;
}

// An exec renames its process just before perf reports it. So the recorder hears of a new target in
// time for all its mappings, however briefly it lives. Returns whether the process is a target now.
static __always_inline int review_at_exec(struct task_struct* task, uint64_t name) {
  const uint32_t pid = current_pid(task);
  if (!is_outside_cgroup(task) && may_adopt(pid, name)) {
    // The notice goes first, since a tick may come between the two.
    send_notice(ISOPROF_NOTICE_ENTERS, pid, id_of(BPF_CORE_READ(task, real_parent, group_leader)));
    return adopt(pid);
  }
  if (bpf_map_delete_elem(&targets, &pid) == 0) send_notice(ISOPROF_NOTICE_LEAVES, pid, 0);
  return 0;
}

static __always_inline void take_advert(struct task_struct* task, uint64_t new_name) {
  const uint32_t pid = current_pid(task);
  struct isoprof_target* target = bpf_map_lookup_elem(&targets, &pid);
  if (!target) return;
  char name[ISOPROF_ADVERT_BYTES] = {};
  bpf_probe_read_kernel_str(name, sizeof name, (void*)new_name);
  const uint64_t region = isoprof_read_advert(name);
  if (region != 0) target->region = region;
}

static __always_inline void leave_targets(struct task_struct* task) {
  const uint32_t pid = current_pid(task);
  if (!bpf_map_lookup_elem(&targets, &pid)) return;
  if (BPF_CORE_READ(task, signal, live.counter) != 0) return;
  const uint64_t start_time = BPF_CORE_READ(task, group_leader, start_time);
  bpf_map_update_elem(&exiting, &pid, &start_time, BPF_ANY);
  bpf_map_delete_elem(&targets, &pid);
  drop_recipe(pid);
  // The recording may end with it.
  if (is_dozing && settings.scope == ISOPROF_SCOPE_LISTED)
    send_notice(ISOPROF_NOTICE_NUDGE, pid, 0);
}
