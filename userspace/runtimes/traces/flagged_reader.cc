#include "runtimes/traces/flagged_reader.h"

#include "compat/this_process.h"
#include "runtimes/traces/trace_merger.h"

namespace isoprof {

void FlaggedReader::AddRun(const RuntimeIsolate& isolate, uint32_t tid, int64_t begin_ns,
                           int64_t end_ns) {
  host().tables().sink().OnIsolateRun(
      {IdOf(isolate), host().RecallThread(tid, {}), Role::kMutator, begin_ns, end_ns});
}

void FlaggedReader::AddTagRun(std::string_view vm_tag, uint32_t tid, int64_t begin_ns,
                              int64_t end_ns) {
  host().tables().sink().OnIsolateRun({.thread = host().RecallThread(tid, {}),
                                       .begin_ns = begin_ns,
                                       .end_ns = end_ns,
                                       .vm_tag = host().tables().String(vm_tag)});
}

void FlaggedReader::AddIdleTime(const RuntimeIsolate& isolate, int64_t begin_ns, int64_t end_ns) {
  host().tables().sink().OnIdleTime({IdOf(isolate), begin_ns, end_ns, end_ns - begin_ns});
}

FlaggedReader::OwnTrace FlaggedReader::MergeOwnTrace(const std::string& path,
                                                     std::function<bool(const TraceEvent&)> wants) {
  const Result<File> file = FileView::Of(CurrentPid(), nullptr)->OpenLog(path, 0);
  if (!file.ok()) return {};
  const auto thread_of = [&](uint32_t, uint32_t tid, std::string_view name) {
    return host().RecallThread(tid, name);
  };
  // A runtime that is killed early leaves an empty file.
  const Result<TraceEnd::How> end = MergeTrace(
      *file,
      {host().begin_ns(), end_ns_, thread_of, false, host().clock_offset_ns(), std::move(wants)},
      host().tables());
  const Result<uint64_t> size = file->Size();
  return {size.ok() ? *size : 0, end.ok() && *end == TraceEnd::How::kWhole};
}

void FlaggedReader::RemoveLater(std::string path) {
  host().files().Post(
      [path = std::move(path)](const TargetFiles::View& view) { return view->Remove(path), true; });
}

}  // namespace isoprof
