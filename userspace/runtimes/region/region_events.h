// Turns the events in a VM's region into those of a recording.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "runtimes/region/region_context.h"
#include "runtimes/region/region_names.h"
#include "runtimes/region/timeline_reader.h"
#include "runtimes/vm_reader.h"

namespace isoprof {

class RegionEvents final : private RawEventSink {
 public:
  // All the arguments must outlive it.
  RegionEvents(VmHost& host, const RegionContext& context, const RegionView& region,
               RegionNames& names, TimelineReader::Start start);

  // Returns false if events remain; with `all`, none do.
  bool Read(bool all);
  // Reads all events, and sends the spans that remain open to `to`, as ending at `end_ns`.
  void SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns);
  int64_t TimeOf(uint64_t ticks) const;

 private:
  void OnThread(uint32_t tid, std::string_view name) override;
  void OnIsolate(uint64_t isolate, std::string_view name) override;
  void OnEvent(const RawEvent& raw) override;
  Event Convert(const RawEvent& raw);
  void Send(const Event& event, RecordSink& to);

  VmHost& host_;
  Tables& tables_ = host_.tables();
  const TickClock& clock_;
  const RegionView& region_;
  RegionNames& names_;
  const bool has_own_pids_;
  const int64_t clock_offset_ns_ = host_.clock_offset_ns();
  const int64_t since_ns_;
  TimelineReader timeline_;
  uint64_t blocks_lost_ = 0;
  uint64_t events_lost_ = 0;

  // Of the events that are being read.
  int64_t read_ns_ = 0;
  uint32_t local_tid_ = 0;
  Event current_;
  std::vector<Argument> arguments_;
  std::set<std::pair<uint32_t, uint64_t>> still_open_;  // by thread and beginning
};

}  // namespace isoprof
