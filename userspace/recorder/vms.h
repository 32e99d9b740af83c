// The VMs among a recorder's targets, from when their regions are found until they end.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "recorder/vm.h"

namespace isoprof {

class Vms {
 public:
  Vms(Tables& tables, Processes& processes, std::string streams)
      : context_{tables, processes, clock_, std::move(streams)} {}

  void SetStreams(const std::string& streams) { context_.streams = streams; }

  Vm* Find(uint32_t pid);
  // Takes the place of the process's earlier region, if it had one.
  Result<Vm*> Add(uint32_t pid, std::unique_ptr<SharedMemory> memory, TimelineReader::Start start);
  // Reads all that remains of it.
  void End(uint32_t pid, int64_t end_ns);
  void EndAll(int64_t end_ns);

  void BeginRound();
  // Returns false if events remain. With `all`, it reads all there is, idle times too.
  bool EndRound(int64_t now_ns, bool all);
  void SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns);
  std::set<std::string> TakeSnapshotRequests() { return std::exchange(snapshot_requests_, {}); }
  void Forget();

 private:
  void NoteUnknownStreams();
  void ReadSnapshotRequest(Vm& vm);

  TickClock clock_;
  Vm::Context context_;
  std::map<uint32_t, Vm> vms_;
  std::set<std::string> streams_seen_;  // in lower case
  std::set<std::string> snapshot_requests_;
};

}  // namespace isoprof
