#include "runtimes/adapter.h"

#include "compat/this_process.h"
#include "runtimes/traces/trace_merger.h"

namespace isoprof {

// The host asks the system on first use, and at the end the process has gone.
Adapter::Adapter(VmHost& host) : host_(host) {
  host.local_pid();
  host.clock_offset_ns();
}

IsolateId Adapter::IdOf(const RuntimeIsolate& isolate) {
  Tables& tables = host_.tables();
  CachedId& id = isolate_ids_.In(tables)[isolate.key];
  if (tables.Renew(id))
    tables.sink().OnIsolate({id.id, host_.pid(), tables.String(isolate.name), isolate.key});
  return id.id;
}

void Adapter::AddRun(const RuntimeIsolate& isolate, uint32_t tid, int64_t begin_ns,
                     int64_t end_ns) {
  host_.tables().sink().OnIsolateRun(
      {IdOf(isolate), host_.RecallThread(tid, {}), Role::kMutator, begin_ns, end_ns});
}

void Adapter::AddTagRun(std::string_view vm_tag, uint32_t tid, int64_t begin_ns, int64_t end_ns) {
  host_.tables().sink().OnIsolateRun({.thread = host_.RecallThread(tid, {}),
                                      .begin_ns = begin_ns,
                                      .end_ns = end_ns,
                                      .vm_tag = host_.tables().String(vm_tag)});
}

void Adapter::AddIdleTime(const RuntimeIsolate& isolate, int64_t begin_ns, int64_t end_ns) {
  host_.tables().sink().OnIdleTime({IdOf(isolate), begin_ns, end_ns, end_ns - begin_ns});
}

Adapter::OwnTrace Adapter::MergeOwnTrace(const std::string& path,
                                         std::function<bool(const TraceEvent&)> wants) {
  const Result<File> file = FileView::Of(CurrentPid(), nullptr)->OpenLog(path, 0);
  if (!file.ok()) return {};
  const auto thread_of = [&](uint32_t, uint32_t tid, std::string_view name) {
    return host_.RecallThread(tid, name);
  };
  // A runtime that is killed early leaves an empty file.
  const Result<TraceEnd::How> end = MergeTrace(
      *file,
      {host_.begin_ns(), end_ns_, thread_of, false, host_.clock_offset_ns(), std::move(wants)},
      host_.tables());
  const Result<uint64_t> size = file->Size();
  return {size.ok() ? *size : 0, end.ok() && *end == TraceEnd::How::kWhole};
}

void Adapter::RemoveLater(std::string path) {
  host_.files().Post(
      [path = std::move(path)](const TargetFiles::View& view) { return view->Remove(path), true; });
}

}  // namespace isoprof
