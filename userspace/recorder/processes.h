// The processes being recorded and their threads, kept in step with the changes that a backend
// reports. What has exited is remembered for a moment, since exiting takes CPU time too.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compat/process.h"
#include "recorder/address_space.h"
#include "recorder/modules.h"
#include "recorder/tables.h"

namespace isoprof {

struct TargetThread {
  std::string name;
  CachedId id;
  int64_t exited_ns = 0;
  bool named_by_vm = false;
};

struct TargetProcess {
  TargetProcess(uint32_t process_id, Modules& modules) : pid(process_id), code(modules) {}

  bool HasExited() const;

  uint32_t pid;
  std::string name;
  std::shared_ptr<const FileView> files;
  AddressSpace code;
  int64_t next_look_ns = 0;
  std::unordered_map<uint32_t, TargetThread> threads;
};

class ProcessObserver {
 public:
  virtual ~ProcessObserver() = default;
  // `runtime` is the one whose file it is, or null.
  virtual void OnMapped(TargetProcess& process, const Mapping& mapping, Runtime* runtime) = 0;
  virtual void OnThreadDefined(const TargetProcess& process, uint32_t tid,
                               const std::string& name) = 0;
};

class Processes {
 public:
  Processes(Tables& tables, Modules& modules) : tables_(tables), modules_(modules) {}

  // It must be set before any other call.
  void SetObserver(ProcessObserver& observer) { observer_ = &observer; }

  TargetProcess* Find(uint32_t pid);
  // Fails, and knows nothing of the process, if it may not be read.
  Status Attach(uint32_t pid);
  // Reads from the system what is not known yet.
  TargetProcess& Get(uint32_t pid);
  // A name that the VM gives a thread takes the place of the system's.
  ThreadId IdOf(TargetProcess& process, uint32_t tid, std::string_view vm_name = {});

  // Reads the process's threads and code as they are now.
  Status Read(TargetProcess& process);
  void ReadAllAgain();
  // Of a large crowd, Read() leaves most threads to these calls, so that sampling starts at once.
  void NameMoreThreads();
  // From now on, an address outside all known code has the mappings read again.
  void LookForUnknownCode() { looks_for_code_ = true; }

  void AddMapping(TargetProcess& process, const Mapping& mapping);
  void Fork(TargetProcess& parent, uint32_t parent_tid, uint32_t pid, uint32_t tid);
  void Exec(TargetProcess& process, std::string_view name);
  void Rename(TargetProcess& process, uint32_t tid, std::string_view name);
  void Exit(TargetProcess& process, uint32_t tid, int64_t now_ns);
  void Remove(uint32_t pid) { processes_.erase(pid); }
  void RemoveExitedBefore(int64_t time_ns);

  void ForgetSites();

 private:
  TargetProcess& Add(uint32_t pid);
  void Map(TargetProcess& process, const Mapping& mapping);
  bool FillGaps(TargetProcess& process);
  void Define(const TargetProcess& process, uint32_t tid, const TargetThread& thread);

  Tables& tables_;
  Modules& modules_;
  ProcessObserver* observer_ = nullptr;
  bool looks_for_code_ = false;
  std::unordered_map<uint32_t, TargetProcess> processes_;
  std::vector<std::pair<uint32_t, uint32_t>> unnamed_;  // pid and tid
};

}  // namespace isoprof
