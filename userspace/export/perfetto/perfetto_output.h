// The packets of a Perfetto trace, all on one sequence, with their interned data and tracks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "export/perfetto/packet_buffer.h"
#include "export/perfetto/perfetto_fields.h"
#include "export/shared/tracks.h"

namespace isoprof {

// Each `fill` gets the builder of a message, and must not write other packets meanwhile.
class PerfettoOutput {
 public:
  using Uuid = uint64_t;
  enum class TrackKind : uint8_t { kSlices, kCounter };

  // Times are written as their distance from the start of the profile.
  PerfettoOutput(const Profile& profile, const Tracks& tracks, ByteSink& sink)
      : origin_ns_(profile.info().start_ns), tracks_(tracks), out_(sink) {}

  // Comes first. `period_ns` is the time that a sample stands for.
  void Start(const RunInfo& info, int64_t period_ns);

  template <typename Message, typename Fill>
  void Write(int64_t time_ns, perfetto::Packet field, const Fill& fill) {
    WritePacket(perfetto::kNeedsState, [&](Builder<perfetto::Packet>& packet) {
      packet.add_int64(perfetto::Packet::kTimestamp, std::max(time_ns, origin_ns_) - origin_ns_);
      Builder<Message> message(packet, field);
      fill(message);
    });
  }

  // True once for each entry of a table. The caller then has to Intern it.
  bool IsNew(perfetto::Interned table, uint64_t iid);

  template <typename Message, typename Fill>
  void Intern(perfetto::Interned table, uint64_t iid, const Fill& fill) {
    Write<perfetto::Interned>(origin_ns_, perfetto::Packet::kInternedData, [&](auto& tables) {
      Builder<Message> entry(tables, table);
      entry.add_uint64(Message::kIid, iid);
      fill(entry);
    });
  }

  // Returns the iid. `id` is a StringId, or a larger number for text that is not the profile's.
  uint64_t InternString(perfetto::Interned table, uint64_t id, std::string_view text);

  // These describe a track when it is first asked for.
  Uuid Process(uint32_t pid);
  Uuid Thread(const Track& track);
  // With a `parent` of 0, the track belongs to the whole trace.
  Uuid AddTrack(Uuid parent, std::string_view name, TrackKind kind = TrackKind::kSlices);

  // Gives processes and threads their latest names.
  Status Finish();

 private:
  static constexpr size_t kWriteSize = size_t{256} << 10;

  template <typename Fill>
  ISOPROF_FLATTEN void WritePacket(perfetto::SequenceFlags flags, const Fill& fill) {
    {
      Builder<perfetto::Trace> trace(packets_);
      Builder<perfetto::Packet> packet(trace, perfetto::Trace::kPacket);
      packet.add_uint32(perfetto::Packet::kSequenceId, 1);
      packet.add_uint32(perfetto::Packet::kSequenceFlags, flags);
      fill(packet);
    }
    if (packets_.size() >= kWriteSize) WritePackets();
  }
  ISOPROF_NOINLINE void WritePackets();
  template <typename Fill>
  void Describe(Uuid uuid, const Fill& fill);
  void DescribeProcess(Uuid uuid, uint32_t pid);
  void DescribeThread(Uuid uuid, const Track& track);

  const int64_t origin_ns_;
  const Tracks& tracks_;
  ByteSink& out_;
  Status status_;
  PacketBuffer packets_;
  std::vector<std::vector<bool>> interned_;  // by table and iid
  std::map<uint32_t, Uuid> processes_;
  std::vector<Uuid> threads_;  // by track; 0 until it is described
  Uuid last_uuid_ = 0;
};

}  // namespace isoprof
