#include "recorder/processes.h"

#include <algorithm>

#include "compat/clock.h"

namespace isoprof {

bool TargetProcess::HasExited() const {
  // The usual case, without a walk over thousands of threads that have just ended.
  if (const auto first = threads.find(pid); first != threads.end() && first->second.exited_ns == 0)
    return false;
  return std::all_of(threads.begin(), threads.end(),
                     [](const auto& thread) { return thread.second.exited_ns != 0; });
}

TargetProcess* Processes::Find(uint32_t pid) {
  const auto process = processes_.find(pid);
  return process == processes_.end() ? nullptr : &process->second;
}

TargetProcess& Processes::Get(uint32_t pid) {
  if (TargetProcess* known = Find(pid)) return *known;
  TargetProcess& process = Add(pid);
  if (Status read = Read(process); !read.ok()) tables_.Note(read.error().message);
  return process;
}

Status Processes::Attach(uint32_t pid) {
  TargetProcess& process = Add(pid);
  Status read = Read(process);
  if (read.ok() && process.threads.empty()) read = Error{"it has ended"};
  if (!read.ok()) Remove(pid);
  return read;
}

TargetProcess& Processes::Add(uint32_t pid) {
  TargetProcess& process = processes_.try_emplace(pid, pid, modules_).first->second;
  if (looks_for_code_)
    process.code.OnUnknownAddress([this, &process] { return FillGaps(process); });
  return process;
}

// What is known stays, since it was told for its own time. Junk addresses come here too, so looking
// in vain gets a twentieth of the time at most.
bool Processes::FillGaps(TargetProcess& process) {
  const int64_t start_ns = MonotonicNow();
  if (start_ns < process.next_look_ns) return false;
  const auto mappings = ListMappings(process.pid);
  bool found = false;
  for (size_t i = 0; mappings.ok() && i < mappings->size(); ++i) {
    const Mapping& mapping = (*mappings)[i];
    if (!process.code.WouldFillGap(mapping)) continue;
    AddMapping(process, mapping);
    found = true;
  }
  if (!found) process.next_look_ns = start_ns + 20 * (MonotonicNow() - start_ns);
  return found;
}

Status Processes::Read(TargetProcess& process) {
  process.files = FileView::Of(process.pid, process.files);
  if (process.name.empty()) process.name = ThreadName(process.pid, process.pid);
  const auto tids = ListThreads(process.pid);
  // The news of an exit may have been lost.
  for (auto& [tid, thread] : process.threads) thread.exited_ns = MonotonicNow();
  if (!tids.ok()) return {};
  for (const uint32_t tid : *tids) {
    TargetThread& thread = process.threads[tid];
    thread.exited_ns = 0;
    if (thread.name.empty()) unnamed_.emplace_back(process.pid, tid);
  }
  NameMoreThreads();
  ISOPROF_ASSIGN(const std::vector<Mapping> mappings, ListMappings(process.pid));
  for (const Mapping& mapping : mappings) Map(process, mapping);
  return {};
}

void Processes::NameMoreThreads() {
  constexpr int kBatch = 128;
  for (int named = 0; named < kBatch && !unnamed_.empty(); ++named, unnamed_.pop_back()) {
    const auto [pid, tid] = unnamed_.back();
    TargetProcess* process = Find(pid);
    if (!process) continue;
    const auto thread = process->threads.find(tid);
    if (thread != process->threads.end() && thread->second.name.empty())
      thread->second.name = ThreadName(pid, tid);
  }
}

void Processes::ReadAllAgain() {
  for (auto& [pid, process] : processes_) (void)Read(process);
}

void Processes::Define(const TargetProcess& process, uint32_t tid, const TargetThread& thread) {
  tables_.sink().OnThread(
      {thread.id.id, process.pid, tid, tables_.String(thread.name), tables_.String(process.name)});
  observer_->OnThreadDefined(process, tid, thread.name);
}

ThreadId Processes::IdOf(TargetProcess& process, uint32_t tid, std::string_view vm_name) {
  TargetThread& thread = process.threads[tid];
  if (thread.name.empty() && thread.id.id == 0) {
    thread.name = ThreadName(process.pid, tid);
    if (thread.name.empty()) thread = {.name = process.name, .exited_ns = MonotonicNow()};
  }
  const bool renamed = !vm_name.empty() && vm_name != thread.name;
  if (renamed) thread.name = vm_name;
  thread.named_by_vm |= !vm_name.empty();
  if (tables_.Renew(thread.id) || renamed) Define(process, tid, thread);
  return thread.id.id;
}

void Processes::AddMapping(TargetProcess& process, const Mapping& mapping) {
  // perf reports an exit for the exec of a program that may not dump core, such as a setuid one.
  if (process.HasExited()) process.threads[process.pid].exited_ns = 0;
  // A daemon changes its user and root without an exec.
  if (!mapping.path.empty()) process.files = FileView::Of(process.pid, process.files);
  Map(process, mapping);
}

void Processes::Map(TargetProcess& process, const Mapping& mapping) {
  const std::shared_ptr<LoadedModule> module = modules_.Open(process.pid, mapping, process.files);
  process.code.Map(mapping, module);
  observer_->OnMapped(process, mapping, module ? module->runtime : nullptr);
}

void Processes::Fork(TargetProcess& parent, uint32_t parent_tid, uint32_t pid, uint32_t tid) {
  const auto creator = parent.threads.find(parent_tid);
  std::string name = creator == parent.threads.end() ? "" : creator->second.name;
  if (name.empty()) name = ThreadName(parent.pid, parent_tid);
  if (name.empty()) name = parent.name;
  if (pid == parent.pid) {
    parent.threads[tid] = {.name = name};
    return;
  }
  Remove(pid);
  TargetProcess& child = Add(pid);
  child.name = name;
  child.files = parent.files;
  child.code.InheritFrom(parent.code);
  child.threads[tid] = {.name = name};
}

void Processes::Exec(TargetProcess& process, std::string_view name) {
  process.name = name;
  process.files = FileView::Of(process.pid, process.files);
  process.code.Clear();
  process.threads = {{process.pid, {.name = process.name}}};
}

void Processes::Rename(TargetProcess& process, uint32_t tid, std::string_view name) {
  TargetThread& thread = process.threads[tid];
  if (!thread.named_by_vm) thread.name = name;
  if (tid == process.pid) process.name = name;
  if (thread.id.id != 0) Define(process, tid, thread);
}

void Processes::Exit(TargetProcess& process, uint32_t tid, int64_t now_ns) {
  const auto thread = process.threads.find(tid);
  if (thread != process.threads.end()) thread->second.exited_ns = now_ns;
}

void Processes::RemoveExitedBefore(int64_t time_ns) {
  for (auto& [pid, process] : processes_) {
    std::erase_if(process.threads, [&](const auto& thread) {
      return thread.second.exited_ns != 0 && thread.second.exited_ns < time_ns;
    });
  }
  std::erase_if(processes_, [](const auto& process) { return process.second.threads.empty(); });
}

void Processes::ForgetSites() {
  for (auto& [pid, process] : processes_) process.code.ForgetSites();
}

}  // namespace isoprof
