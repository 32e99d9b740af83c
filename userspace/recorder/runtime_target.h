// One process that has generated code or a known runtime, from when that is seen until the
// recording ends: its logs, its adapter, and what the adapter may ask of the recorder.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "recorder/jit_logs.h"
#include "recorder/processes.h"
#include "recorder/thread_book.h"
#include "runtimes/runtime.h"

namespace isoprof {

class RuntimeTarget final : private RuntimeHost {
 public:
  RuntimeTarget(Tables& tables, ThreadBook& threads, const TargetProcess& process, bool is_new,
                int64_t begin_ns);

  JitLogs& logs() { return logs_; }
  bool has_adapter() const { return adapter_ != nullptr; }
  void Adopt(Runtime& runtime) { adapter_ = runtime.Adopt(*this); }
  void OnJitdump(const std::string& path);
  void OnThreadInGeneratedCode(uint32_t tid);
  uint32_t LocalTid(uint32_t tid) const;

  void OnThreadGone(uint32_t local_tid);
  void Checkpoint(int64_t now_ns, int64_t horizon_ns);
  void Forget();

  // The process has exited or exec'd, or the recording has ended.
  void End(int64_t end_ns);
  // After End(), once nothing waits to be drained.
  void Finish();

 private:
  uint32_t local_pid() const override { return local_pid_; }
  const FileView& files() const override { return *files_; }
  const std::string& working_folder() const override { return working_folder_; }
  bool is_new() const override { return is_new_; }
  bool has_code_names() const override { return logs_.has_names(); }
  int64_t begin_ns() const override { return begin_ns_; }
  int64_t end_ns() const override { return end_ns_; }
  void AddRun(const RuntimeIsolate& isolate, uint32_t tid, Role role, int64_t begin_ns,
              int64_t end_ns) override;
  void AddTagRun(std::string_view vm_tag, uint32_t tid, int64_t begin_ns, int64_t end_ns) override;
  void AddIdleTime(const RuntimeIsolate& isolate, int64_t begin_ns, int64_t end_ns,
                   int64_t idle_ns) override;
  void Note(const std::string& text) override { tables_.Note(text); }

  IsolateId IdOf(const RuntimeIsolate& isolate);

  Tables& tables_;
  ThreadBook& threads_;
  const uint32_t pid_;
  const uint32_t local_pid_;
  const int64_t clock_offset_ns_;
  const std::shared_ptr<const FileView> files_;
  const std::string working_folder_;
  const bool is_new_;
  const int64_t begin_ns_;
  int64_t end_ns_ = 0;
  uint32_t last_tid_ = 0;
  JitLogs logs_;
  std::unique_ptr<RuntimeProcess> adapter_;
  std::map<uint64_t, CachedId> isolates_;
};

}  // namespace isoprof
