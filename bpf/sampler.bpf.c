// Takes a capture of a target's thread at each tick of a CPU's timer, and in wall mode for the time
// that it was off the CPU. counts.bpf.h has the other events.
#include "bpf/capture.bpf.h"
#include "bpf/counts.bpf.h"
#include "bpf/ledger.bpf.h"
#include "bpf/names.bpf.h"
#include "bpf/pace.bpf.h"
#include "bpf/sweep.bpf.h"
#include "bpf/wakers.bpf.h"
#include "bpf/wall.bpf.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

SEC("perf_event")
int on_tick(void* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  const uint32_t pid = current_pid(task);
  const struct isoprof_target* target = find_target(task, &pid);
  // Each path returns zero, so that perf writes no sample of its own.
  if (target ? target->awaits_exec : !is_exiting_target(task, pid)) return 0;
  struct plan plan = {.pid = pid};
  const int is_sampled =
      plan_slot(&plan, target && !(task->flags & PF_EXITING) ? target->region : 0);
  if (is_sampled) plan_stack(&plan);
  const uint32_t ticks = enter_tick(is_sampled, plan.size);
  if (ticks == 0) return 0;
  update_pace(this_cpu());
  plan.weights[ISOPROF_RUNNING] = ticks * period_ns;
  // Without sched_exit_tp, a thread that makes no system call has had no other chance.
  struct waits* waits = settings.wall ? waits_of(task) : 0;
  if (waits && !waits->is_paying) take_waits(&plan, waits);
  count_capture(&plan, write_capture(context, &plan, FROM_TICK));
  // No smaller copy comes near the shortest period.
  if (plan.size > SHORTENED_BYTES) enter_capture(plan.size);
  return 0;
}

// Returns whether the current process is being renamed by an exec.
static __always_inline int note_rename(struct bpf_raw_tracepoint_args* context) {
  if (context->args[0] != bpf_get_current_task()) return 0;
  struct task_struct* task = bpf_get_current_task_btf();
  if (!BPF_CORE_READ_BITFIELD(task, in_execve)) {
    take_advert(task, context->args[1]);
    return 0;
  }
  // The end of the exec would be too late. By then perf has reported the new program's mappings,
  // and the recorder may have set the next recipe.
  drop_recipe(current_pid(task));
  return 1;
}

SEC("raw_tp/task_rename")
int on_rename(struct bpf_raw_tracepoint_args* context) {
  note_rename(context);
  return 0;
}

// It takes the place of on_rename under a scope.
SEC("raw_tp/task_rename")
int on_rename_in_scope(struct bpf_raw_tracepoint_args* context) {
  if (note_rename(context) && !review_at_exec(bpf_get_current_task_btf(), context->args[1]))
    drop_ledger();
  return 0;
}

SEC("raw_tp/sched_process_exit")
int on_exit(struct bpf_raw_tracepoint_args* context) {
  close_ledger();
  leave_targets((void*)context->args[0]);
  return 0;
}
