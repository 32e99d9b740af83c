#include "backends/ebpf/ring_records.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/units.h"
#include "bpf/sampler.h"
#include "in_target/region/shared.h"

namespace isoprof {
namespace {

static_assert(ISOPROF_RUNNING == static_cast<int>(ThreadState::kRunning) &&
              ISOPROF_BLOCKED == static_cast<int>(ThreadState::kBlocked) &&
              ISOPROF_WAITING_FOR_CPU == static_cast<int>(ThreadState::kWaitingForCpu));

uint8_t PaceOf(uint64_t time_ns) {
  const double doublings = std::log2(std::clamp<double>(static_cast<double>(time_ns), 1, kSecond));
  return static_cast<uint8_t>(std::lround(kPaceStepsOfDoubling * doublings));
}

void SendNotice(const isoprof_notice& notice, CaptureSink& sink) {
  if (notice.kind == ISOPROF_NOTICE_ENTERS) sink.OnEntering(notice.pid, notice.parent_pid);
  if (notice.kind == ISOPROF_NOTICE_LEAVES) sink.OnProcessGone(notice.pid);
}

uint8_t SleepsOf(uint32_t count) { return static_cast<uint8_t>(1 + count % 255); }

Wake WakeOf(const isoprof_wake& wake, int64_t clock_offset_ns) {
  return {static_cast<int64_t>(wake.time_ns) - clock_offset_ns,
          static_cast<int64_t>(wake.since_ns) - clock_offset_ns, wake.woken_tid,
          SleepsOf(wake.sleeps)};
}

void SendWake(const isoprof_wake& record, int64_t clock_offset_ns, CaptureSink& sink) {
  Wake wake = WakeOf(record, clock_offset_ns);
  if (record.kind == ISOPROF_WOKEN_BY_INTERRUPT) {
    wake.kind = WakeKind::kByInterrupt;
    return sink.OnWake(wake, {});
  }
  if (record.kind == ISOPROF_WOKEN_WITHOUT_ROOM) sink.OnTally("wakers.no_room_for_stack", 1);
  sink.OnWake(wake,
              {record.pid, record.tid, TextOf(record.thread_name), TextOf(record.process_name)});
}

}  // namespace

void SendRecord(std::span<const char> bytes, int64_t clock_offset_ns, CaptureSink& sink) {
  if (bytes.size() == sizeof(isoprof_notice))
    return SendNotice(*reinterpret_cast<const isoprof_notice*>(bytes.data()), sink);
  if (bytes.size() == sizeof(isoprof_wake))
    return SendWake(*reinterpret_cast<const isoprof_wake*>(bytes.data()), clock_offset_ns, sink);
  std::optional<Capture> capture = Capture::Parse(bytes);
  if (!capture) return;
  const auto& record = *reinterpret_cast<const isoprof_bpf_record*>(bytes.data());
  capture->header.time_ns -= clock_offset_ns;
  capture->sleeps = SleepsOf(record.sleeps);
  capture->resident_bytes = record.resident_bytes;
  capture->cgroup = record.cgroup;
  std::memcpy(capture->title, record.title, strnlen(record.title, sizeof capture->title));
  if (record.wake.woken_tid != 0) {
    capture->wake = WakeOf(record.wake, clock_offset_ns);
    return sink.OnCapture(*capture);
  }
  for (uint8_t state = ISOPROF_RUNNING; state < ISOPROF_STATES; ++state) {
    capture->header.state = state;
    capture->header.weight = record.weights[state];
    if (capture->header.weight == 0) continue;
    capture->pace = state == ISOPROF_RUNNING ? PaceOf(record.pace_ns) : 0;
    sink.OnCapture(*capture);
    if (state != ISOPROF_RUNNING) continue;
    capture->kernel_frames = {};
    capture->header.kernel_count = 0;
  }
}

}  // namespace isoprof
