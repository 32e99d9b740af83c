// Finds the runtimes and the generated code among a recorder's targets.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "compat/clock.h"
#include "recorder/runtime_target.h"

namespace isoprof {

class RuntimeTargets final : public ProcessObserver {
 public:
  RuntimeTargets(Tables& tables, Processes& processes, bool keeps_all_threads)
      : tables_(tables), processes_(processes), keeps_all_threads_(keeps_all_threads) {}

  // All targets descend from a command that the adapters have prepared.
  void SetLaunched() { launched_ = true; }

  RuntimeTarget* Find(uint32_t pid);
  // For a process that is seen in generated code.
  RuntimeTarget& Get(TargetProcess& process);

  void BeginRound(int64_t now_ns);
  void EndRound();
  void End(uint32_t pid);
  // Sends what is known so far, and gives up on names for samples before `horizon_ns`. Returns the
  // time by which the logs will have named what was sampled until now.
  int64_t Checkpoint(int64_t horizon_ns);
  void Forget();
  // `traces` are the user's.
  void Finish(const std::vector<File>& traces);

  void OnMapped(TargetProcess& process, const Mapping& mapping, Runtime* runtime) override;
  void OnThreadDefined(const TargetProcess& process, uint32_t tid,
                       const std::string& name) override;

 private:
  Tables& tables_;
  Processes& processes_;
  const bool keeps_all_threads_;

  ThreadBook threads_{tables_};
  bool launched_ = false;
  const int64_t start_ns_ = MonotonicNow();
  int64_t now_ns_ = start_ns_;
  int64_t last_round_ns_ = start_ns_;
  std::map<uint32_t, std::unique_ptr<RuntimeTarget>> live_;
  std::vector<std::unique_ptr<RuntimeTarget>> ended_;  // with adapters
};

}  // namespace isoprof
