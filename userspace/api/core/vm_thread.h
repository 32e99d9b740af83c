// What the library keeps for one thread: its slot, the isolates that it has entered, and its
// events. Only that thread uses it. It is made by the thread's first call and freed when it exits.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "api/core/library.h"
#include "base/fast_thread_local.h"
#include "compat/compiler.h"
#include "compat/this_process.h"
#include "in_target/timeline/event_writer.h"
#include "model/records.h"

namespace isoprof {

class VmThread {
 public:
  VmThread(const Liveness& liveness, VmTables& own_tables, isoprof_slot& own_slot);

  // False after a shutdown, and in a forked child.
  bool IsCurrent() const { return epoch_ == liveness_.epoch.load(std::memory_order_relaxed); }

  void Register(const char* name);
  void Unregister();

  // For a call that leaves its anchor to the library, and returns to `site`.
  void NoteAnchorSite(uint64_t site);

  uint64_t Enter(uint64_t isolate, Role role);
  void Exit(uint64_t scope);

  // The parent goes on writing the slot, so a child needs a copy from before the fork.
  void SaveForFork();
  void InheritFrom(const VmThread& parent);

  // One byte more than is kept, so that the cut is counted.
  static constexpr size_t kFormatBytes = ISOPROF_MAX_TEXT + 2;
  char* NextFormatBuffer() {
    constexpr size_t kBuffers = 8;
    format_buffers_.resize(kBuffers * kFormatBytes);
    return &format_buffers_[format_count_++ % kBuffers * kFormatBytes];
  }

  VmTables& tables;
  isoprof_slot& slot;
  EventWriter events;
  bool has_callback = false;
  uint64_t last_anchor_site = 0;
  std::string items;  // of the event that is being written

 private:
  struct Scope {
    uint64_t id;
    uint64_t isolate;  // as in the slot
  };

  void AddMutator(const Scope& scope, int count);
  void ExitTo(size_t depth);

  const Liveness& liveness_;
  const uint64_t epoch_;
  std::array<Scope, 256> scopes_{};
  size_t scope_count_ = 0;
  uint64_t last_scope_;
  std::vector<char> format_buffers_;
  size_t format_count_ = 0;
  isoprof_slot_state saved_state_{};
  uint64_t saved_frame_root_ = 0;
  std::vector<isoprof_interpreter_frame> saved_frames_;
};

extern ISOPROF_FAST_THREAD_LOCAL VmThread* t_vm_thread;

VmThread* MakeCurrentThread() noexcept;
// For a call that tells a lack of memory from a lack of slots.
VmThread* CurrentThreadOrThrow();

// Null until CurrentThread has made it.
inline VmThread* ReadyThread() {
  VmThread* thread = t_vm_thread;
  if (thread && thread->IsCurrent()) [[likely]]
    return thread;
  return nullptr;
}

// Null unless the library is initialized and has room for the thread.
inline VmThread* CurrentThread() {
  VmThread* thread = ReadyThread();
  return thread ? thread : MakeCurrentThread();
}

template <typename Body>
ISOPROF_NOINLINE auto WithNewThread(Body body) {
  VmThread* thread = MakeCurrentThread();
  return thread ? body(*thread) : decltype(body(*thread))();
}

// For the hottest calls: runs `body(*CurrentThread())` without saving registers for a thread's
// first call. Gives 0 if there is no thread. `body` should capture by value.
template <typename Body>
auto WithThread(Body body) {
  VmThread* thread = ReadyThread();
  return thread ? body(*thread) : WithNewThread(body);
}

void SaveThreadForFork();

// A sampler reads the slot only while its thread is interrupted, so only the compiler can reorder.
template <typename T>
void PublishToSampler(T& word, std::type_identity_t<T> value) {
  std::atomic_signal_fence(std::memory_order_release);
  Shared(word).store(value, std::memory_order_relaxed);
}

}  // namespace isoprof
