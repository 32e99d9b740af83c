// The name and the threads of one process image. A thread that has exited is remembered for a
// moment, since exiting takes CPU time too.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/tables.h"
#include "recorder/system.h"

namespace isoprof {

constexpr std::string_view kUnknownName = "[unknown]";

class Threads {
 public:
  // It starts with the thread whose id is the process's.
  Threads(Tables& tables, const System& system, uint32_t pid, std::string name);

  const std::string& process_name() const { return process_name_; }
  std::string NameOf(uint32_t tid) const;
  // What a thread or a process that it starts is called. A name from a VM is not passed on.
  std::string SystemNameOf(uint32_t tid) const;
  bool have_all_exited() const { return running_ == 0; }
  bool has_exited_ones() const { return running_ != threads_.size(); }
  bool Has(uint32_t tid) const { return threads_.contains(tid); }
  bool empty() const { return threads_.empty(); }

  void Start(uint32_t tid, std::string name);
  void Rename(uint32_t tid, std::string_view name);
  void Exit(uint32_t tid, int64_t now_ns);
  // The process is seen to act, though its threads were said to have exited.
  void Revive();
  // An exec may have been missed. What was defined keeps its names, and the rest has none until
  // Learn().
  void DoubtNames();
  void Learn(const ProcessState& state, int64_t now_ns);
  void DropExitedBefore(int64_t time_ns);

  // A name that the VM gives a thread takes the place of the system's.
  ThreadId IdOf(uint32_t tid, std::string_view vm_name, int64_t now_ns);

  // Local ids are those of the process's own pid namespace. Each call gives its argument back if
  // the thread has gone.
  uint32_t local_pid();
  uint32_t LocalTidOf(uint32_t tid);
  uint32_t TidOf(uint32_t local_tid);
  void LearnLocalTid(uint32_t tid, uint32_t local_tid);

  // From now on it remembers each thread that it has defined, for facts that come much later.
  void Remember();
  // Defines the thread again, as a twin that a Profile merges with it. 0 if there are too many.
  ThreadId Recall(uint32_t local_tid, std::string_view name);
  void DropRememberedThatExited();

 private:
  struct Known {
    std::string name;
    CachedId id;
    int64_t exited_ns = 0;
    uint32_t local_tid = 0;  // 0 until it is asked for
    bool is_named_by_vm = false;
    std::string system_name;  // only then
  };
  struct Remembered {
    uint32_t tid = 0;
    std::string name;
    std::string process_name;
    CachedId id;
  };

  Known& Add(uint32_t tid, std::string name);
  void SetExited(Known& thread, int64_t exited_ns);
  void Define(uint32_t tid, const Known& thread);
  void Memorize(uint32_t tid, const Known& thread);

  Tables& tables_;
  const System& system_;
  const uint32_t pid_;
  uint32_t local_pid_ = 0;
  std::string process_name_;
  bool is_in_doubt_ = false;
  std::unordered_map<uint32_t, Known> threads_;
  size_t running_ = 0;
  std::unordered_map<uint32_t, uint32_t> tids_;  // by local id
  bool has_unasked_ = true;                      // a thread that runs lacks its local id
  bool remembers_ = false;
  std::map<uint32_t, Remembered> remembered_;  // by local id
};

}  // namespace isoprof
