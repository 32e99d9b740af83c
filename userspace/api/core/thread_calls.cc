// The API's calls for threads, tags and interpreter frames.
#include "api/core/messages.h"
#include "api/core/vm_thread.h"
#include "bpf/slot_rules.h"

using isoprof::CurrentThread;
using isoprof::PublishToSampler;
using isoprof::VmThread;
using isoprof::WithThread;

isoprof_status isoprof_thread_register(const char* name) {
  return isoprof::GuardedStatus([&] {
    if (VmThread* thread = isoprof::CurrentThreadOrThrow())
      return thread->Register(name), ISOPROF_OK;
    if (!isoprof::LiveTables()) return isoprof::RefuseUninitialized();
    return isoprof::Refuse(ISOPROF_ERROR_FULL, "no slot is free for this thread: at most " +
                                                   std::to_string(ISOPROF_MAX_SLOTS) +
                                                   " use the library at once");
  });
}

void isoprof_thread_unregister(void) {
  if (VmThread* thread = CurrentThread()) isoprof::Guarded([&] { thread->Unregister(); });
}

void isoprof_sampling_disable(void) {
  if (VmThread* thread = CurrentThread())
    PublishToSampler(thread->slot.state.disabled, thread->slot.state.disabled + 1);
}

void isoprof_sampling_enable(void) {
  VmThread* thread = CurrentThread();
  if (!thread) return;
  uint32_t& disabled = thread->slot.state.disabled;
  if (disabled == 0) return thread->tables.region.Tally(ISOPROF_TALLY_UNBALANCED_CALL);
  PublishToSampler(disabled, disabled - 1);
}

bool isoprof_sampling_enabled(void) {
  const VmThread* thread = CurrentThread();
  if (!thread) return false;
  const isoprof_slot_state& slot = thread->slot.state;
  isoprof_isolate_state isolate{};
  if (const auto* entry =
          thread->tables.isolates.FindEvenIfDestroyed(isoprof::HandleOf(slot.isolate)))
    isolate = {isoprof::Acquire(entry->state.handle), isoprof::Acquire(entry->state.activity)};
  return isoprof_slot_is_sampled(&slot, &isolate);
}

const void* isoprof_set_frame_root(const void* root) {
  return WithThread([=](VmThread& thread) {
    const uintptr_t previous = thread.slot.frame_root;
    PublishToSampler(thread.slot.frame_root, reinterpret_cast<uintptr_t>(root));
    return reinterpret_cast<const void*>(previous);
  });
}

isoprof_name isoprof_set_vm_tag(isoprof_name tag) {
  return WithThread([=](VmThread& thread) {
    uint32_t& current = thread.slot.state.vm_tag;
    const isoprof_name previous = current;
    PublishToSampler(current, tag);
    return previous;
  });
}

uint32_t isoprof_frame_push(isoprof_name function, const void* anchor) {
  // The recorder checks an anchor of our choice against the code that has made this call.
  const uintptr_t site = anchor ? 0 : reinterpret_cast<uintptr_t>(ISOPROF_RETURN_ADDRESS());
  const uintptr_t address = anchor ? reinterpret_cast<uintptr_t>(anchor) & ~uintptr_t{1}
                                   : reinterpret_cast<uintptr_t>(ISOPROF_CALLER_FRAME()) | 1;
  return WithThread([=](VmThread& thread) {
    if (site != 0 && site != thread.last_anchor_site) [[unlikely]]
      thread.NoteAnchorSite(site);
    isoprof_slot& slot = thread.slot;
    const uint32_t depth = slot.state.frame_count;
    if (depth < ISOPROF_MAX_INTERPRETER_FRAMES) [[likely]] {
      slot.frames[depth] = {address, function, 0};
    } else {
      thread.tables.region.Tally(ISOPROF_TALLY_FRAMES_FULL);
    }
    if (function == 0) [[unlikely]]
      thread.tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
    PublishToSampler(slot.state.frame_count, depth + 1);
    return depth;
  });
}

void isoprof_frame_restore(uint32_t depth) {
  WithThread([=](VmThread& thread) {
    uint32_t& count = thread.slot.state.frame_count;
    if (depth > count) [[unlikely]]
      return thread.tables.region.Tally(ISOPROF_TALLY_UNBALANCED_CALL);
    PublishToSampler(count, depth);
  });
}

void isoprof_frame_set_line(uint32_t line) {
  WithThread([=](VmThread& thread) {
    const uint32_t count = thread.slot.state.frame_count;
    if (count == 0) return thread.tables.region.Tally(ISOPROF_TALLY_UNBALANCED_CALL);
    if (count <= ISOPROF_MAX_INTERPRETER_FRAMES)
      PublishToSampler(thread.slot.frames[count - 1].line, line);
  });
}
