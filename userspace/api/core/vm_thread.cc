#include "api/core/vm_thread.h"

#include <memory>
#include <utility>

#include "api/core/in_process.h"
#include "base/fast_thread_local.h"

namespace isoprof {

ISOPROF_FAST_THREAD_LOCAL VmThread* t_vm_thread = nullptr;

namespace {

// False for what a forked child has from its parent, whose region it must not write.
bool IsOwn(const VmThread& thread) { return &thread.tables == g_liveness.load()->tables; }

void Retire(VmThread& thread) {
  if (!IsOwn(thread)) return;
  // The slot must be freed even if its last events cannot be written.
  Guarded([&] { thread.Unregister(); });
  Guarded([&] {
    if (thread.IsCurrent()) thread.events.EndAll();
    thread.events.CloseBlock();
  });
  const std::lock_guard lock(thread.tables.mutex);
  thread.tables.slots.Free(thread.slot);
}

void OnThreadExit(void* value) {
  const std::unique_ptr<VmThread> thread(static_cast<VmThread*>(value));
  Guarded([&] { Retire(*thread); });
  t_vm_thread = nullptr;
}

VmThread* Make() {
  VmTables* tables = LiveTables();
  if (!tables) return nullptr;
  // Reviving a child may have come here already.
  if (t_vm_thread && t_vm_thread->IsCurrent()) return t_vm_thread;
  const std::unique_ptr<VmThread> old(std::exchange(t_vm_thread, nullptr));
  if (old) {
    AtThreadExit(OnThreadExit, nullptr);
    Retire(*old);
  }
  {
    // The memory comes first, or each call that lacks it would use up a slot.
    std::unique_ptr<void, void (*)(void*)> room(operator new(sizeof(VmThread)), operator delete);
    const std::lock_guard lock(tables->mutex);
    isoprof_slot* slot = g_liveness.load()->epoch != 0 ? tables->slots.Take() : nullptr;
    if (!slot) return nullptr;
    t_vm_thread = new (room.release()) VmThread(*g_liveness, *tables, *slot);
  }
  AtThreadExit(OnThreadExit, t_vm_thread);
  if (old && !IsOwn(*old)) t_vm_thread->InheritFrom(*old);
  return t_vm_thread;
}

}  // namespace

VmThread* MakeCurrentThread() noexcept { return Guarded(Make, static_cast<VmThread*>(nullptr)); }

VmThread* CurrentThreadOrThrow() { return ReadyThread() ? t_vm_thread : Make(); }

void SaveThreadForFork() {
  if (t_vm_thread && IsOwn(*t_vm_thread)) t_vm_thread->SaveForFork();
}

// Each thread counts its scopes from a start of its own, so another's scope matches none here.
VmThread::VmThread(const Liveness& liveness, VmTables& own_tables, isoprof_slot& own_slot)
    : tables(own_tables),
      slot(own_slot),
      events(own_tables, own_slot),
      liveness_(liveness),
      epoch_(liveness.epoch) {
  static std::atomic<uint64_t> threads;
  last_scope_ = (++threads * 0x9e3779b97f4a7c15U) >> 1;
}

void VmThread::Register(const char* name) {
  if (name && TextOf(slot.state.name) != name) {
    events.CloseBlock();
    tables.region.Set(slot.state.name, name);
  }
  PublishToSampler(slot.state.registered, 1);
}

void VmThread::Unregister() {
  if (slot.state.registered) tables.has_had_registered_thread = true;
  PublishToSampler(slot.state.registered, 0);
  ExitTo(0);
  PublishToSampler(slot.state.vm_tag, 0);
  PublishToSampler(slot.state.frame_count, 0);
  PublishToSampler(slot.frame_root, 0);
  if (std::exchange(has_callback, false)) in_process::OnThreadUnregistered();
}

void VmThread::NoteAnchorSite(uint64_t site) {
  last_anchor_site = site;
  for (uint64_t& place : tables.region->header.anchor_sites) {
    uint64_t known = Acquire(place);
    if ((known == 0 && Shared(place).compare_exchange_strong(known, site)) || known == site) return;
  }
}

void VmThread::AddMutator(const Scope& scope, int count) {
  if (static_cast<Role>(scope.isolate >> ISOPROF_ROLE_SHIFT) != Role::kMutator) return;
  if (isoprof_isolate_entry* entry = tables.isolates.FindEvenIfDestroyed(HandleOf(scope.isolate))) {
    tables.isolates.AddMutators(*entry, count);
  }
}

uint64_t VmThread::Enter(uint64_t isolate, Role role) {
  if (!tables.isolates.Find(isolate)) return 0;
  if (scope_count_ == scopes_.size()) return tables.region.Tally(ISOPROF_TALLY_SCOPES_FULL), 0;
  const Scope scope{++last_scope_, static_cast<uint64_t>(role) << ISOPROF_ROLE_SHIFT | isolate};
  scopes_[scope_count_++] = scope;
  AddMutator(scope, 1);
  PublishToSampler(slot.state.isolate, scope.isolate);
  PublishToSampler(slot.state.registered, 1);
  return scope.id;
}

void VmThread::Exit(uint64_t scope) {
  size_t depth = scope_count_;
  while (depth > 0 && scopes_[depth - 1].id != scope) --depth;
  if (depth == 0 || depth != scope_count_) tables.region.Tally(ISOPROF_TALLY_UNBALANCED_CALL);
  if (depth > 0) ExitTo(depth - 1);
}

void VmThread::ExitTo(size_t depth) {
  PublishToSampler(slot.state.isolate, depth == 0 ? 0 : scopes_[depth - 1].isolate);
  while (scope_count_ > depth) AddMutator(scopes_[--scope_count_], -1);
}

void VmThread::SaveForFork() {
  saved_state_ = {};
  if (!IsCurrent()) return;
  saved_frames_.assign(
      slot.frames, slot.frames + std::min<size_t>(slot.state.frame_count, std::size(slot.frames)));
  saved_state_ = slot.state;
  saved_frame_root_ = slot.frame_root;
}

void VmThread::InheritFrom(const VmThread& parent) {
  isoprof_slot_state state = parent.saved_state_;
  if (state.magic != ISOPROF_SLOT_MAGIC) return;
  std::copy(parent.saved_frames_.begin(), parent.saved_frames_.end(), slot.frames);
  scopes_ = parent.scopes_;
  scope_count_ = parent.scope_count_;
  for (size_t i = 0; i < scope_count_; ++i) AddMutator(scopes_[i], 1);
  state.tid = slot.state.tid;
  slot.frame_root = parent.saved_frame_root_;
  std::atomic_signal_fence(std::memory_order_release);
  slot.state = state;
}

}  // namespace isoprof
