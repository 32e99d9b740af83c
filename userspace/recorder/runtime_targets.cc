#include "recorder/runtime_targets.h"

#include "base/text.h"
#include "recorder/trace_merger.h"

namespace isoprof {

RuntimeTarget* RuntimeTargets::Find(uint32_t pid) {
  const auto target = live_.find(pid);
  return target == live_.end() ? nullptr : target->second.get();
}

RuntimeTarget& RuntimeTargets::Get(TargetProcess& process) {
  std::unique_ptr<RuntimeTarget>& target = live_[process.pid];
  if (target) return *target;
  target = std::make_unique<RuntimeTarget>(tables_, threads_, process, launched_, last_round_ns_);
  target->logs().Read(last_round_ns_);
  process.code.SetLogged(&target->logs().current());
  return *target;
}

void RuntimeTargets::OnMapped(TargetProcess& process, const Mapping& mapping, Runtime* runtime) {
  if (!process.files->has_logs()) return;
  // A runtime maps its jitdump as code, just so that profilers notice it.
  const std::string_view name = BaseName(mapping.path);
  if (name.starts_with("jit-") && name.ends_with(".dump"))
    return Get(process).OnJitdump(mapping.path);
  if (runtime && !Get(process).has_adapter()) Get(process).Adopt(*runtime);
}

void RuntimeTargets::OnThreadDefined(const TargetProcess& process, uint32_t tid,
                                     const std::string& name) {
  const RuntimeTarget* target = Find(process.pid);
  if (!keeps_all_threads_ && !(target && target->has_adapter())) return;
  threads_.Set(process.pid, target ? target->LocalTid(tid) : tid, {tid, name, process.name});
}

void RuntimeTargets::BeginRound(int64_t now_ns) {
  last_round_ns_ = std::exchange(now_ns_, now_ns);
  for (auto& [pid, target] : live_) target->logs().Read(now_ns);
}

void RuntimeTargets::EndRound() {
  for (auto next = live_.begin(); next != live_.end();) {
    const uint32_t pid = next++->first;
    // Not at once when its last thread exits, since exiting may yet be sampled.
    if (!processes_.Find(pid)) End(pid);
  }
}

void RuntimeTargets::End(uint32_t pid) {
  auto entry = live_.extract(pid);
  if (!entry) return;
  if (TargetProcess* process = processes_.Find(pid)) process->code.SetLogged(nullptr);
  entry.mapped()->End(now_ns_);
  if (entry.mapped()->has_adapter()) ended_.push_back(std::move(entry.mapped()));
}

int64_t RuntimeTargets::Checkpoint(int64_t horizon_ns) {
  for (auto& [pid, target] : live_) target->Checkpoint(now_ns_, horizon_ns);
  for (const auto& target : std::exchange(ended_, {})) target->Finish();
  threads_.DropIf([&](uint32_t pid, uint32_t local_tid, uint32_t tid) {
    const TargetProcess* process = processes_.Find(pid);
    if (process && process->threads.contains(tid)) return false;
    if (RuntimeTarget* target = Find(pid)) target->OnThreadGone(local_tid);
    return true;
  });
  return now_ns_ + (live_.empty() ? 0 : JitLogs::kTimeToSettle);
}

void RuntimeTargets::Forget() {
  for (auto& [pid, target] : live_) target->Forget();
}

void RuntimeTargets::Finish(const std::vector<File>& traces) {
  while (!live_.empty()) End(live_.begin()->first);
  for (const auto& target : std::exchange(ended_, {})) target->Finish();
  for (const File& trace : traces) MergeTrace(trace, {start_ns_, now_ns_}, tables_, threads_);
}

}  // namespace isoprof
