// A process that has a region, and all that a recorder reads from it but the captures.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "recorder/processes.h"
#include "recorder/vm_names.h"
#include "runtimes/region/table_readers.h"
#include "runtimes/region/tick_clock.h"
#include "runtimes/region/timeline_reader.h"

namespace isoprof {

class Vm final : private RawEventSink {
 public:
  struct Context {
    Tables& tables;
    Processes& processes;
    const TickClock& clock;
    std::string streams;
  };

  Vm(const Context& context, uint32_t pid, RegionView region, TimelineReader::Start start);

  const RegionView& region() const { return region_; }
  VmNames& names() { return names_; }
  // Threads write their events under the ids of their own pid namespace.
  void NoteThread(uint32_t local_tid, uint32_t tid);

  // Before the captures of a round.
  void ReadCode();
  // After them. Returns false if events remain; with `all`, none do.
  bool ReadEvents(bool all);
  void ReadIdleTimes(int64_t now_ns, bool even_if_not_due);
  // Its reason, if the VM has asked since the last call.
  std::optional<std::string> TakeSnapshotRequest();
  // Reads all events, and sends the spans that remain open to `to`, as ending at `end_ns`.
  void SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns);

 private:
  void OnThread(uint32_t tid, std::string_view name) override;
  void OnIsolate(uint64_t isolate, std::string_view name) override;
  void OnEvent(const RawEvent& raw) override;

  Event Convert(const RawEvent& raw);
  void Send(const Event& event, RecordSink& to);
  int64_t TimeOf(uint64_t ticks) const;
  uint32_t TidOf(uint32_t local_tid);
  void ReadTallies(bool count);

  const Context& context_;
  const uint32_t pid_;
  const RegionView region_;
  const bool has_own_pids_;
  const int64_t clock_offset_ns_;
  const int64_t since_ns_;
  VmNames names_;
  TimelineReader timeline_;
  CodeReader code_;
  IdleReader idle_;
  int64_t idle_read_ns_;
  int64_t idle_due_ns_ = 0;
  std::unordered_map<uint32_t, uint32_t> tids_;
  std::array<uint64_t, ISOPROF_TALLY_COUNT> tallies_{};
  uint64_t blocks_lost_ = 0;
  uint64_t snapshot_request_ = 0;

  // Of the events that are being read.
  int64_t read_ns_ = 0;
  bool has_asked_for_tids_ = false;  // the system, which takes a read for each thread
  uint32_t local_tid_ = 0;
  Event current_;
  std::vector<Argument> arguments_;
  std::set<std::pair<uint32_t, uint64_t>> still_open_;  // by thread and beginning
};

}  // namespace isoprof
