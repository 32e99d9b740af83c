// At each tick of a CPU's timer, copies the registers and live stack of a target's thread into a
// ring. It walks nothing in the kernel: a copy is cheaper, and needs no frame pointers or tables.
#include "bpf/sampler.h"

#include "bpf/capture.h"
#include "bpf/kernel.bpf.h"
#include "bpf/registers.bpf.h"
#include "bpf/stack.bpf.h"
#include "bpf/targets.bpf.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

enum { SMALLEST_ROOM = 2048, SHORTENED_BYTES = 8192 };

const volatile struct isoprof_settings settings;
uint64_t period_ns;

struct ring {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 16);
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __array(values, struct ring);
} rings SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __type(value, uint64_t);
} taken SEC(".maps");

struct plan {
  uint64_t size;
  uint32_t flags;
};

// Global, like those of stack.bpf.h.
__noinline int plan_copy(struct plan* plan, uint64_t from, uint64_t slot_top, uint64_t queued) {
  if (!plan) return 0;
  struct task_struct* task = bpf_get_current_task_btf();
  if (task->flags & (PF_EXITING | PF_IO_WORKER) || BPF_CORE_READ_BITFIELD_PROBED(task, in_execve)) {
    plan->flags |= ISOPROF_CAPTURE_NO_USER_STACK;
    return 0;
  }
  uint64_t size = distance_to_top(from, slot_top);
  if (size < MAX_STACK_DISTANCE) {
    plan->flags |= ISOPROF_CAPTURE_TOP_KNOWN;
  } else {
    size = distance_to_gap(from);
  }
  if (size > ISOPROF_MAX_STACK_BYTES) {
    size = ISOPROF_MAX_STACK_BYTES;
    plan->flags |= ISOPROF_CAPTURE_CAPPED;
  }
  // A record takes up to twice its size. The last eighth of the ring is kept for short ones.
  if (size > SHORTENED_BYTES && queued + 2 * size > settings.ring_size / 8 * 7) {
    size = SHORTENED_BYTES;
    plan->flags |= ISOPROF_CAPTURE_SHORTENED;
  }
  plan->size = size;
  return 0;
}

static __always_inline void count_loss(uint64_t weight_ns) {
  __sync_fetch_and_add(&losses.weight_ns, weight_ns);
  __sync_fetch_and_add(&losses.samples, 1);
}

static __always_inline void take(void* context, struct task_struct* task, uint32_t pid) {
  const uint64_t time_ns = bpf_ktime_get_ns();
  const uint32_t cpu = bpf_get_smp_processor_id();
  const uint32_t zero = 0;
  const uint32_t ring_index = cpu / ISOPROF_CPUS_PER_RING;
  uint64_t* taken_here = bpf_map_lookup_elem(&taken, &zero);
  void* ring = bpf_map_lookup_elem(&rings, &ring_index);
  if (!taken_here || !ring) return;
  ++*taken_here;

  struct user_registers registers;
  bpf_probe_read_kernel(&registers, sizeof registers, (void*)bpf_task_pt_regs(task));
  const uint64_t from = registers.sp - RED_ZONE;
  const uint64_t queued = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA);
  struct plan plan = {};
  plan_copy(&plan, from, 0, queued);

  // A reservation's size must be a constant on each path that the verifier follows.
  uint64_t size = plan.size;
  uint64_t room = SMALLEST_ROOM;
  for (; room < ISOPROF_MAX_STACK_BYTES; room *= 2) {
    OPAQUE(room);
    if (size <= room) break;
  }
  // The page after the stack is slack for copy_stack, and then holds the frames.
  struct isoprof_capture* capture = bpf_ringbuf_reserve(ring, sizeof *capture + room + PAGE, 0);
  if (!capture) return count_loss(period_ns);
  char* stack = (char*)(capture + 1);
  OPAQUE(size);
  if (size > room) size = room;
  capture->stack_size = size;
  capture->flags = plan.flags | copy_stack(stack, from, size, room);
  capture->stack_address = from;
  capture->stack_offset = sizeof *capture;

  capture->time_ns = time_ns;
  capture->weight_ns = period_ns;
  capture->pid = pid;
  capture->tid = id_of(task);
  capture->cpu = cpu;
  capture->state = 0;
  store_registers(capture, &registers);
  capture->pc = registers.pc;
  bpf_probe_read_user(capture->code, sizeof capture->code, (void*)registers.pc);
  capture->isolate = capture->vm_tag = capture->user_tag = capture->role = capture->region = 0;
  capture->interpreter_offset = capture->interpreter_count = 0;

  capture->kernel_offset = sizeof *capture + room;
  capture->kernel_count = 0;
  if (interrupted_in_kernel(context)) {
    const long bytes = bpf_get_stack(context, stack + room, ISOPROF_MAX_KERNEL_FRAMES * 8, 0);
    if (bytes > 0) capture->kernel_count = (uint64_t)bytes / 8;
  }

  // The recorder polls. It is woken only when the ring fills faster than that.
  const uint64_t mark = settings.ring_size / 8;
  const int crossed = queued < mark && queued + sizeof *capture + room + PAGE + 8 >= mark;
  bpf_ringbuf_submit(capture, crossed ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

SEC("perf_event")
int on_tick(void* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  const uint32_t pid = current_pid(task);
  const struct isoprof_target* target = bpf_map_lookup_elem(&targets, &pid);
  if (target ? !target->awaits_exec : is_exiting_target(task, pid)) take(context, task, pid);
  // Zero: perf writes no sample of its own.
  return 0;
}
