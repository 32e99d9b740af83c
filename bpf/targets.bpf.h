// The map of targets, and the programs that keep it at fork, exec and exit, and when a VM starts.
#pragma once

#include "bpf/advert.h"
#include "bpf/kernel.bpf.h"
#include "bpf/recipe.h"
#include "bpf/sampler.h"

const volatile struct isoprof_settings settings;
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
  drop_recipe(pid);
  return 0;
}

SEC("raw_tp/task_rename")
int on_rename(struct bpf_raw_tracepoint_args* context) {
  if (context->args[0] != bpf_get_current_task()) return 0;
  const uint32_t pid = current_pid((void*)context->args[0]);
  struct isoprof_target* target = bpf_map_lookup_elem(&targets, &pid);
  if (!target) return 0;
  char name[ISOPROF_ADVERT_BYTES] = {};
  bpf_probe_read_kernel_str(name, sizeof name, (void*)context->args[1]);
  const uint64_t region = isoprof_read_advert(name);
  if (region != 0) target->region = region;
  return 0;
}

static __always_inline void leave_targets(struct task_struct* task) {
  const uint32_t pid = current_pid(task);
  if (!bpf_map_lookup_elem(&targets, &pid)) return;
  if (BPF_CORE_READ(task, signal, live.counter) != 0) return;
  const uint64_t start_time = BPF_CORE_READ(task, group_leader, start_time);
  bpf_map_update_elem(&exiting, &pid, &start_time, BPF_ANY);
  bpf_map_delete_elem(&targets, &pid);
  drop_recipe(pid);
}
