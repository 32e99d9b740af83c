#include "recorder/threads.h"

#include <utility>

namespace isoprof {
namespace {

constexpr size_t kMaxRemembered = 100'000;

}  // namespace

Threads::Threads(Tables& tables, const System& system, uint32_t pid, std::string name)
    : tables_(tables), system_(system), pid_(pid), process_name_(std::move(name)) {
  Start(pid, process_name_);
}

std::string Threads::NameOf(uint32_t tid) const {
  const auto thread = threads_.find(tid);
  return thread == threads_.end() ? process_name_ : thread->second.name;
}

std::string Threads::SystemNameOf(uint32_t tid) const {
  const auto thread = threads_.find(tid);
  return thread != threads_.end() && thread->second.is_named_by_vm ? thread->second.system_name
                                                                   : NameOf(tid);
}

Threads::Known& Threads::Add(uint32_t tid, std::string name) {
  const auto [entry, is_new] = threads_.try_emplace(tid);
  if (is_new || entry->second.exited_ns != 0) ++running_;
  return entry->second = {std::move(name)};
}

void Threads::SetExited(Known& thread, int64_t exited_ns) {
  if (thread.exited_ns == 0) --running_;
  if (exited_ns == 0) ++running_;
  thread.exited_ns = exited_ns;
}

void Threads::Start(uint32_t tid, std::string name) {
  Add(tid, std::move(name));
  has_unasked_ = true;
}

void Threads::Rename(uint32_t tid, std::string_view name) {
  if (!threads_.contains(tid)) Start(tid, {});
  Known& thread = threads_[tid];
  (thread.is_named_by_vm ? thread.system_name : thread.name) = name;
  if (tid == pid_) process_name_ = name;
  if (thread.id.id != 0) Define(tid, thread);
}

void Threads::Exit(uint32_t tid, int64_t now_ns) {
  if (const auto thread = threads_.find(tid); thread != threads_.end())
    SetExited(thread->second, now_ns);
}

void Threads::Revive() {
  if (!threads_.contains(pid_)) Start(pid_, process_name_);
  SetExited(threads_[pid_], 0);
}

void Threads::DoubtNames() {
  is_in_doubt_ = true;
  process_name_ = kUnknownName;
  for (auto& [tid, thread] : threads_)
    thread = {process_name_, {}, thread.exited_ns, thread.local_tid};
}

void Threads::Learn(const ProcessState& state, int64_t now_ns) {
  for (auto& [tid, thread] : threads_) {
    if (thread.exited_ns == 0) SetExited(thread, now_ns);
  }
  if (state.threads.empty()) return;
  if (!state.name.empty()) process_name_ = state.name;
  for (const auto& [tid, name] : state.threads) {
    if (is_in_doubt_ || !threads_.contains(tid)) {
      Start(tid, name.empty() ? process_name_ : name);
      continue;
    }
    Known& thread = threads_[tid];
    SetExited(thread, 0);
    if (!name.empty() && name != thread.name && !thread.is_named_by_vm) Rename(tid, name);
  }
  is_in_doubt_ = false;
}

void Threads::DropExitedBefore(int64_t time_ns) {
  std::erase_if(threads_, [&](const auto& entry) {
    const Known& thread = entry.second;
    if (thread.exited_ns == 0 || thread.exited_ns >= time_ns) return false;
    const auto listed = tids_.find(thread.local_tid);
    if (listed != tids_.end() && listed->second == entry.first) tids_.erase(listed);
    return true;
  });
}

ThreadId Threads::IdOf(uint32_t tid, std::string_view vm_name, int64_t now_ns) {
  const auto found = threads_.find(tid);
  Known& thread = found != threads_.end() ? found->second : Add(tid, {});
  if (found == threads_.end()) {
    thread.name = system_.ThreadName(pid_, tid);
    if (thread.name.empty()) SetExited(thread, now_ns);
    if (thread.name.empty() || is_in_doubt_) thread.name = process_name_;
  }
  // Freeing a large heap can take seconds.
  if (thread.exited_ns != 0) thread.exited_ns = now_ns;
  const bool is_renamed = !vm_name.empty() && vm_name != thread.name;
  if (!vm_name.empty() && !thread.is_named_by_vm) thread.system_name = thread.name;
  if (is_renamed) thread.name = vm_name;
  thread.is_named_by_vm |= !vm_name.empty();
  if (tables_.Renew(thread.id) || is_renamed) Define(tid, thread);
  return thread.id.id;
}

void Threads::Define(uint32_t tid, const Known& thread) {
  tables_.sink().OnThread(
      {thread.id.id, pid_, tid, tables_.String(thread.name), tables_.String(process_name_)});
  if (remembers_) Memorize(tid, thread);
}

uint32_t Threads::local_pid() {
  if (local_pid_ == 0) local_pid_ = system_.LocalIdOf(pid_).value_or(pid_);
  return local_pid_;
}

uint32_t Threads::LocalTidOf(uint32_t tid) {
  const auto thread = threads_.find(tid);
  if (local_pid() == pid_ || thread == threads_.end()) return tid;
  if (thread->second.local_tid == 0) LearnLocalTid(tid, system_.LocalIdOf(tid).value_or(tid));
  return thread->second.local_tid;
}

void Threads::LearnLocalTid(uint32_t tid, uint32_t local_tid) {
  const auto thread = threads_.find(tid);
  if (thread != threads_.end() && thread->second.local_tid != local_tid)
    tids_[thread->second.local_tid = local_tid] = tid;
}

uint32_t Threads::TidOf(uint32_t local_tid) {
  if (!tids_.contains(local_tid) && std::exchange(has_unasked_, false)) {
    for (const auto& [tid, thread] : threads_) LocalTidOf(tid);
  }
  const auto found = tids_.find(local_tid);
  return found == tids_.end() ? local_tid : found->second;
}

void Threads::Remember() {
  if (std::exchange(remembers_, true)) return;
  for (const auto& [tid, thread] : threads_) {
    if (thread.id.id != 0) Memorize(tid, thread);
  }
}

void Threads::Memorize(uint32_t tid, const Known& thread) {
  const uint32_t local_tid = LocalTidOf(tid);
  if (remembered_.size() < kMaxRemembered || remembered_.contains(local_tid))
    remembered_[local_tid] = {tid, thread.name, process_name_};
}

ThreadId Threads::Recall(uint32_t local_tid, std::string_view name) {
  if (remembered_.size() >= kMaxRemembered && !remembered_.contains(local_tid)) return 0;
  Remembered& thread =
      remembered_.try_emplace(local_tid, Remembered{local_tid, {}, process_name_}).first->second;
  const bool is_named_now = thread.name.empty() && !name.empty();
  if (is_named_now) thread.name = name;
  if (tables_.Renew(thread.id) || is_named_now) {
    tables_.sink().OnThread({thread.id.id, pid_, thread.tid, tables_.String(thread.name),
                             tables_.String(thread.process_name)});
  }
  return thread.id.id;
}

void Threads::DropRememberedThatExited() {
  std::erase_if(remembered_, [&](const auto& entry) { return !Has(entry.second.tid); });
}

}  // namespace isoprof
