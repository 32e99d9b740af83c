#include "recorder/system.h"

#include "compat/clock.h"
#include "compat/process_watch.h"
#include "compat/this_process.h"
#include "symbols/open/open_binary.h"

namespace isoprof {

std::string System::ThreadName(uint32_t pid, uint32_t tid) const {
  return isoprof::ThreadName(pid, tid);
}

std::optional<uint32_t> System::LocalIdOf(uint32_t id) const { return isoprof::LocalIdOf(id); }

uint64_t System::ResidentAnonymousBytes(uint32_t pid) const {
  return isoprof::ResidentAnonymousBytes(pid);
}
bool System::HasEnded(uint32_t pid) const {
  return pid != CurrentPid() && !ProcessWatch::Open(pid).ok();
}

int64_t System::ClockOffsetOf(uint32_t pid) const { return isoprof::ClockOffsetOf(pid); }

Result<std::vector<uint32_t>> System::ListThreads(uint32_t pid) const {
  return isoprof::ListThreads(pid);
}

Result<std::vector<Mapping>> System::ListMappings(uint32_t pid) const {
  return isoprof::ListMappings(pid);
}

std::shared_ptr<const FileView> System::FilesOf(uint32_t pid,
                                                std::shared_ptr<const FileView> likely) const {
  return FileView::Of(pid, std::move(likely));
}

Result<std::unique_ptr<SharedMemory>> System::FindRegion(uint32_t pid) const {
  return FindSharedMemory(pid);
}

Result<std::unique_ptr<Binary>> System::Parse(std::shared_ptr<const File> file,
                                              const std::string& path, FileOpener opener) const {
  return OpenSharedBinary(std::move(file), path, std::move(opener));
}

ProcessState System::Inspect(uint32_t pid, bool with_threads) const {
  ProcessState state{.begin_ns = MonotonicNow()};
  if (with_threads) {
    state.name = ThreadName(pid, pid);
    if (const auto tids = ListThreads(pid); tids.ok()) {
      for (const uint32_t tid : *tids) state.threads.emplace_back(tid, ThreadName(pid, tid));
    }
  }
  if (auto mappings = ListMappings(pid); mappings.ok()) {
    state.mappings = std::move(*mappings);
  } else if (!state.threads.empty()) {
    state.trouble = mappings.error().message;
  }
  for (Mapping& mapping : state.mappings) mapping.time_ns = state.begin_ns;
  state.end_ns = MonotonicNow();
  return state;
}

}  // namespace isoprof
