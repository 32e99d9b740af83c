#include "recorder/runtime_target.h"

#include "recorder/trace_merger.h"

namespace isoprof {

RuntimeTarget::RuntimeTarget(Tables& tables, ThreadBook& threads, const TargetProcess& process,
                             bool is_new, int64_t begin_ns)
    : tables_(tables),
      threads_(threads),
      pid_(process.pid),
      local_pid_(LocalIdOf(pid_).value_or(pid_)),
      clock_offset_ns_(ClockOffsetOf(pid_)),
      files_(process.files),
      working_folder_(files_->WorkingFolderOf(pid_)),
      is_new_(is_new),
      begin_ns_(begin_ns),
      logs_(tables, {files_, pid_, local_pid_, files_->StartTimeOf(pid_), clock_offset_ns_},
            [this](std::string_view logged) {
              return adapter_ ? adapter_->NameCode(logged) : NamedFrame{std::string(logged)};
            }) {}

uint32_t RuntimeTarget::LocalTid(uint32_t tid) const {
  return local_pid_ == pid_ ? tid : LocalIdOf(tid).value_or(0);
}

void RuntimeTarget::OnThreadInGeneratedCode(uint32_t tid) {
  if (!adapter_ || std::exchange(last_tid_, tid) == tid) return;
  if (const uint32_t local_tid = LocalTid(tid)) adapter_->OnThreadInGeneratedCode(local_tid);
}

void RuntimeTarget::OnJitdump(const std::string& path) {
  logs_.OpenJitdump(path);
  if (adapter_) adapter_->OnJitdump(path);
}

void RuntimeTarget::OnThreadGone(uint32_t local_tid) {
  if (adapter_) adapter_->OnThreadGone(local_tid);
}

void RuntimeTarget::Checkpoint(int64_t now_ns, int64_t horizon_ns) {
  end_ns_ = now_ns;
  logs_.Checkpoint(horizon_ns);
  if (adapter_) adapter_->Checkpoint();
}

void RuntimeTarget::Forget() {
  isolates_.clear();
  logs_.Forget();
}

void RuntimeTarget::End(int64_t end_ns) {
  end_ns_ = end_ns;
  logs_.Finish(end_ns);
}

void RuntimeTarget::Finish() {
  const MergeOptions options{
      begin_ns_, end_ns_, pid_, clock_offset_ns_,
      [&](const TraceEvent& event) { return adapter_->OnTraceEvent(event); }};
  for (const std::string& path : adapter_->TraceFiles()) {
    if (const Result<File> file = files_->OpenLog(path, 0); file.ok())
      MergeTrace(*file, options, tables_, threads_);
  }
  adapter_->Finish();
}

IsolateId RuntimeTarget::IdOf(const RuntimeIsolate& isolate) {
  CachedId& id = isolates_[isolate.key];
  if (tables_.Renew(id))
    tables_.sink().OnIsolate({id.id, pid_, tables_.String(isolate.name), isolate.key});
  return id.id;
}

void RuntimeTarget::AddRun(const RuntimeIsolate& isolate, uint32_t tid, Role role, int64_t begin_ns,
                           int64_t end_ns) {
  tables_.sink().OnIsolateRun({IdOf(isolate), threads_.IdOf(pid_, tid), role, begin_ns, end_ns});
}

void RuntimeTarget::AddTagRun(std::string_view vm_tag, uint32_t tid, int64_t begin_ns,
                              int64_t end_ns) {
  tables_.sink().OnIsolateRun({.thread = threads_.IdOf(pid_, tid),
                               .begin_ns = begin_ns,
                               .end_ns = end_ns,
                               .vm_tag = tables_.String(vm_tag)});
}

void RuntimeTarget::AddIdleTime(const RuntimeIsolate& isolate, int64_t begin_ns, int64_t end_ns,
                                int64_t idle_ns) {
  tables_.sink().OnIdleTime({IdOf(isolate), begin_ns, end_ns, idle_ns});
}

}  // namespace isoprof
