// Sends a profile's records to a sink, each definition just before its first use. So a filtered
// recording holds no name of what was left out.
#pragma once

#include <cstdint>
#include <vector>

#include "model/record_sink.h"
#include "profile/profile.h"

namespace isoprof {

class Replayer {
 public:
  // Both must outlive the replayer.
  Replayer(const ProfileTables& tables, RecordSink& sink) : tables_(tables), sink_(sink) {}

  void Send(const Sample& sample);
  void Send(const Event& event);
  void Send(const Wake& wake);
  void Send(const IdleTime& idle);

 private:
  void NeedString(StringId id);
  void NeedModule(ModuleId id);
  void NeedLocation(LocationId id);
  void NeedStack(StackId id);
  void NeedThread(ThreadId id);
  void NeedIsolate(IsolateId id);

  const ProfileTables& tables_;
  RecordSink& sink_;
  // Which ids have been sent.
  std::vector<bool> strings_ = std::vector<bool>(tables_.strings.size());
  std::vector<bool> modules_ = std::vector<bool>(tables_.modules.size());
  std::vector<bool> locations_ = std::vector<bool>(tables_.locations.size());
  std::vector<bool> stacks_ = std::vector<bool>(tables_.stacks.size());
  std::vector<bool> threads_ = std::vector<bool>(tables_.threads.size());
  std::vector<bool> isolates_ = std::vector<bool>(tables_.isolates.size());
};

}  // namespace isoprof
