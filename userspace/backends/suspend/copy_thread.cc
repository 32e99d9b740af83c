#include "backends/suspend/copy_thread.h"

#include <atomic>
#include <cstddef>
#include <cstring>

#include "bpf/slot_rules.h"
#include "compat/windows/context.h"

namespace isoprof {
namespace {

constexpr uint64_t kPageBytes = 4096;

constexpr uint64_t Least(uint64_t a, uint64_t b) { return a < b ? a : b; }

template <typename T>
T Load(const T& word) {
  return std::atomic_ref<T>(const_cast<T&>(word)).load(std::memory_order_acquire);
}

struct SlotCopy {
  const isoprof_slot* slot = nullptr;
  isoprof_slot_state state{};
  isoprof_isolate_state isolate{};
};

// Returns whether the thread is sampled. Only the used part of a table is committed.
bool ReadSlot(const CopyOrder& order, SlotCopy& copy) {
  if (const isoprof_region* region = order.region) {
    for (const uint64_t& entry : region->directory[order.tid % ISOPROF_BUCKETS]) {
      const uint64_t listing = Load(entry);
      if (listing >> 32 == order.tid) copy.slot = &region->slots[listing % ISOPROF_MAX_SLOTS];
    }
    if (copy.slot) copy.state = copy.slot->state;
    if (copy.state.magic != ISOPROF_SLOT_MAGIC || copy.state.tid != order.tid) copy = {};
    const uint64_t index = copy.state.isolate % ISOPROF_MAX_ISOLATES;
    if (copy.state.isolate != 0 && index < Load(region->header.isolate_count))
      copy.isolate = region->isolates[index].state;
  }
  return (copy.state.registered || !order.registered_only) &&
         isoprof_slot_is_sampled(&copy.state, &copy.isolate);
}

bool ReadMemory(const CopyOrder& order, void* to, uint64_t from, uint64_t size) {
  return ReadProcessMemory(order.process, reinterpret_cast<void*>(from), to, size, nullptr);
}

// The block follows the thread from fiber to fiber.
StackRange ReadStackRange(const CopyOrder& order) {
  StackRange range;
  const uint64_t address = order.information_block + offsetof(NT_TIB, StackBase);
  if (order.information_block == 0) return {};
  if (order.is_own_process) {
    std::memcpy(&range, reinterpret_cast<void*>(address), sizeof range);
  } else if (!ReadMemory(order, &range, address, sizeof range)) {
    return {};
  }
  return range;
}

// Returns false if `sp` is not on that stack, or the stack cannot be read.
bool CopyKnownStack(const CopyOrder& order, const StackRange& range, uint64_t sp,
                    const isoprof_slot_state& slot, ThreadCopy& copy) {
  // A small frame may reach into the guard page before it is written. Touching that page from here
  // would keep the stack from ever growing.
  if (sp + kPageBytes < range.limit || sp >= range.top || range.limit >= range.top) return false;
  const uint64_t from = sp < range.limit ? range.limit : sp;
  const uint64_t size = Least(range.top - from, order.most_stack_bytes);
  // In the middle of a switch of fibers, the two ends of the range belong to different stacks.
  if (order.is_own_process && range.top == slot.stack_top && range.limit >= slot.stack_bottom) {
    std::memcpy(copy.stack, reinterpret_cast<void*>(from), size);
  } else if (!ReadMemory(order, copy.stack, from, size)) {
    return false;
  }
  isoprof_capture& capture = copy.capture;
  capture.stack_address = from;
  capture.stack_size = static_cast<uint32_t>(size);
  capture.flags |= ISOPROF_CAPTURE_TOP_KNOWN;
  if (size < range.top - from) {
    capture.flags |=
        size < ISOPROF_MAX_STACK_BYTES ? ISOPROF_CAPTURE_SHORTENED : ISOPROF_CAPTURE_CAPPED;
  }
  return true;
}

void CopyStack(const CopyOrder& order, StackRange& known, const isoprof_slot_state& slot,
               ThreadCopy& copy) {
  isoprof_capture& capture = copy.capture;
  const uint64_t sp = capture.registers[RegistersOf(static_cast<Arch>(capture.arch)).sp] & ~7ULL;
  if (!order.is_own_process && sp >= known.limit && CopyKnownStack(order, known, sp, slot, copy))
    return;
  known = ReadStackRange(order);
  if (CopyKnownStack(order, known, sp, slot, copy)) return;
  // A stack that the program switched to by itself: up to the first gap.
  const uint64_t most = Least(ISOPROF_MAX_FOREIGN_STACK_BYTES, order.most_stack_bytes);
  uint64_t size = 0;
  while (size < most) {
    const uint64_t step = Least(kPageBytes - (sp + size) % kPageBytes, most - size);
    if (!ReadMemory(order, copy.stack + size, sp + size, step)) break;
    size += step;
  }
  capture.stack_address = sp;
  capture.stack_size = static_cast<uint32_t>(size);
}

void FollowRecipe(const CopyOrder& order, const isoprof_slot& slot, ThreadCopy& copy) {
  const isoprof_capture& capture = copy.capture;
  const ptrdiff_t offset =
      reinterpret_cast<const char*>(&slot) - reinterpret_cast<const char*>(order.region);
  isoprof_recipe_run& run = copy.bench.run;
  run.slot = Load(order.region->header.address) + offset;
  isoprof_recipe_begin(&run, order.recipe->id, order.pid, order.information_block,
                       capture.stack_address + capture.stack_size);
  copy.bench.Follow(*order.recipe, capture, [&](void* to, uint64_t from, uint64_t size) {
    return ReadMemory(order, to, from, size);
  });
}

bool CopySuspended(const CopyOrder& order, StackRange& known, ThreadCopy& copy) {
  // Suspending only asks. This call returns once the thread has stopped.
  CONTEXT context{};
  context.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;  // NOLINT(misc-redundant-expression)
  SlotCopy slot;
  if (!GetThreadContext(order.thread, &context) || !ReadSlot(order, slot)) return false;

  isoprof_capture& capture = copy.capture;
  capture = {};
  capture.tid = capture.local_tid = order.tid;
  ReadRegisters(context, capture);
  if (capture.arch != 0) CopyStack(order, known, slot.state, copy);
  copy.bench.run.count = 0;
  if (!slot.slot) return true;
  if (order.recipe && slot.slot->frame_root != 0) FollowRecipe(order, *slot.slot, copy);
  isoprof_label_capture(&capture, &slot.state, &slot.isolate);
  std::memcpy(capture.thread_name, slot.state.name, sizeof capture.thread_name);
  if (slot.state.frame_count > ISOPROF_MAX_INTERPRETER_FRAMES)
    capture.flags |= ISOPROF_CAPTURE_FRAMES_CUT;
  capture.interpreter_count =
      static_cast<uint32_t>(Least(slot.state.frame_count, ISOPROF_MAX_INTERPRETER_FRAMES));
  std::memcpy(copy.frames, slot.slot->frames, capture.interpreter_count * sizeof copy.frames[0]);
  return true;
}

}  // namespace

bool MayBeSampled(const CopyOrder& order) {
  SlotCopy slot;
  return ReadSlot(order, slot);
}

bool CopyThread(const CopyOrder& order, StackRange& known, ThreadCopy& copy) {
  if (SuspendThread(order.thread) == static_cast<DWORD>(-1)) return false;
  QueryPerformanceCounter(&copy.stopped);
  const bool copied = CopySuspended(order, known, copy);
  QueryPerformanceCounter(&copy.resumed);
  ResumeThread(order.thread);
  return copied;
}

}  // namespace isoprof
