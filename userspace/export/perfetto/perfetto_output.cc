#include "export/perfetto/perfetto_output.h"

namespace isoprof {

void PerfettoOutput::Start(const RunInfo& info, int64_t period_ns) {
  WritePacket(perfetto::kStateCleared, [&](Builder<perfetto::Packet>& packet) {
    Builder<perfetto::Defaults> defaults(packet, perfetto::Packet::kDefaults);
    Builder<perfetto::PerfSampleDefaults> samples(defaults, perfetto::Defaults::kPerfSample);
    Builder<perfetto::Timebase> timebase(samples, perfetto::PerfSampleDefaults::kTimebase);
    timebase.add_int64(perfetto::Timebase::kPeriod, period_ns);
    timebase.add_string(perfetto::Timebase::kName, !info.measure.is_time()    ? info.measure.event
                                                   : info.mode == Mode::kWall ? "wall-clock"
                                                                              : "cpu-clock");
  });
  if (info.start_unix_ns <= 0) return;
  // Ties the trace's time 0 to the calendar.
  Write<perfetto::ClockSnapshot>(origin_ns_, perfetto::Packet::kClockSnapshot, [&](auto& snapshot) {
    for (const perfetto::ClockId id : {perfetto::kBootTime, perfetto::kRealTime}) {
      Builder<perfetto::Clock> clock(snapshot, perfetto::ClockSnapshot::kClock);
      clock.add_uint32(perfetto::Clock::kId, id);
      clock.add_int64(perfetto::Clock::kTimestamp,
                      id == perfetto::kRealTime ? info.start_unix_ns : 0);
    }
  });
}

void PerfettoOutput::WritePackets() {
  if (status_.ok()) status_ = out_.Write(packets_.bytes());
  packets_.CutTo(0);
}

bool PerfettoOutput::IsNew(perfetto::Interned table, uint64_t iid) {
  const auto number = static_cast<size_t>(table);
  if (number >= interned_.size()) interned_.resize(number + 1);
  std::vector<bool>& seen = interned_[number];
  if (iid >= seen.size()) seen.resize(2 * iid + 1);
  if (seen[iid]) return false;
  seen[iid] = true;
  return true;
}

uint64_t PerfettoOutput::InternString(perfetto::Interned table, uint64_t id,
                                      std::string_view text) {
  const uint64_t iid = id + 1;
  if (IsNew(table, iid)) {
    Intern<perfetto::InternedString>(table, iid, [&](auto& entry) {
      entry.add_string(perfetto::InternedString::kText, text.data(), text.size());
    });
  }
  return iid;
}

template <typename Fill>
void PerfettoOutput::Describe(Uuid uuid, const Fill& fill) {
  Write<perfetto::TrackDescriptor>(origin_ns_, perfetto::Packet::kTrackDescriptor,
                                   [&](auto& descriptor) {
                                     descriptor.add_uint64(perfetto::TrackDescriptor::kUuid, uuid);
                                     fill(descriptor);
                                   });
}

PerfettoOutput::Uuid PerfettoOutput::Process(uint32_t pid) {
  Uuid& uuid = processes_[pid];
  if (uuid == 0) DescribeProcess(uuid = ++last_uuid_, pid);
  return uuid;
}

PerfettoOutput::Uuid PerfettoOutput::Thread(const Track& track) {
  if (track.index >= threads_.size()) threads_.resize(track.index + 1);
  Uuid& uuid = threads_[track.index];
  if (uuid == 0) {
    Process(track.pid);
    DescribeThread(uuid = ++last_uuid_, track);
  }
  return uuid;
}

PerfettoOutput::Uuid PerfettoOutput::AddTrack(Uuid parent, std::string_view name, TrackKind kind) {
  Describe(++last_uuid_, [&](auto& descriptor) {
    if (parent != 0) descriptor.add_uint64(perfetto::TrackDescriptor::kParentUuid, parent);
    descriptor.add_string(perfetto::TrackDescriptor::kName, name.data(), name.size());
    if (kind == TrackKind::kCounter)
      descriptor.add_message(perfetto::TrackDescriptor::kCounter, std::string());
  });
  return last_uuid_;
}

void PerfettoOutput::DescribeProcess(Uuid uuid, uint32_t pid) {
  Describe(uuid, [&](auto& descriptor) {
    Builder<perfetto::ProcessDescriptor> process(descriptor, perfetto::TrackDescriptor::kProcess);
    process.add_uint32(perfetto::ProcessDescriptor::kPid, pid);
    const auto name = tracks_.process_names().find(pid);
    if (name != tracks_.process_names().end())
      process.add_string(perfetto::ProcessDescriptor::kName, name->second);
  });
}

void PerfettoOutput::DescribeThread(Uuid uuid, const Track& track) {
  Describe(uuid, [&](auto& descriptor) {
    Builder<perfetto::ThreadDescriptor> thread(descriptor, perfetto::TrackDescriptor::kThread);
    thread.add_uint32(perfetto::ThreadDescriptor::kPid, track.pid);
    thread.add_uint32(perfetto::ThreadDescriptor::kTid, track.tid);
    thread.add_string(perfetto::ThreadDescriptor::kName, track.name);
  });
}

Status PerfettoOutput::Finish() {
  for (const auto& [pid, uuid] : processes_) DescribeProcess(uuid, pid);
  for (size_t index = 0; index < threads_.size(); ++index) {
    if (threads_[index] != 0) DescribeThread(threads_[index], tracks_.all()[index]);
  }
  WritePackets();
  return status_;
}

}  // namespace isoprof
