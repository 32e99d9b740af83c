#include "backends/signal/ring_reader.h"

#include <bit>
#include <chrono>
#include <thread>

#include "compat/own_threads.h"
#include "compat/process.h"
#include "compat/this_process.h"
#include "compat/ticks.h"

namespace isoprof {
namespace {

// Holds 25 ms of the deepest stacks at 1 kHz. Only what has been written takes memory.
constexpr size_t kDefaultRingSize = size_t{32} << 20;

// Splits a payload into its fixed part and its text.
template <typename Fixed>
std::pair<Fixed, std::string> Unpack(std::span<const char> payload) {
  constexpr size_t kMaxText = 4096;
  std::pair<Fixed, std::string> parts{};
  if (payload.size() < sizeof(Fixed)) return parts;
  std::memcpy(&parts.first, payload.data(), sizeof(Fixed));
  parts.second.assign(payload.data() + sizeof(Fixed),
                      std::min(payload.size() - sizeof(Fixed), kMaxText));
  parts.second.resize(std::strlen(parts.second.c_str()));
  return parts;
}

}  // namespace

RingReader::RingReader(uint32_t pid, std::shared_ptr<isoprof_region> region,
                       const BackendOptions& options)
    : pid_(pid),
      clock_offset_ns_(ClockOffsetOf(pid)),
      region_(std::move(region)),
      sampling_(region_->sampling),
      options_(options),
      lease_(sampling_.requests, pid == CurrentPid()) {}

uint64_t RingReader::Ticks() const {
  return ReadTicks(static_cast<TickSource>(Acquire(region_->header.tick_source)));
}

void RingReader::Wake() {
  ++Shared(sampling_.wake);
  WakeWord(sampling_.wake);
}

Status RingReader::Ask() {
  if (wants_allocations() && Acquire(region_->header.revision) == 0)
    return Error{"its libisoprof is too old to sample allocations; use --event page-faults"};
  if (wants_allocations() && !Acquire(sampling_.has_interrupter))
    return Error{
        "allocations take the library's own thread, which ISOPROF_NO_SIGNAL and "
        "ISOPROF_SIGNAL=none rule out"};
  if (!Acquire(sampling_.has_interrupter)) {
    return Error{
        "its library runs no interrupter, because its signal is set to none or its main thread has "
        "exited; use BPF"};
  }
  const auto set_period = [&](isoprof_request& request) {
    Publish(request.period,
            wants_allocations() ? options_.measure.period : PeriodOfRate(options_.rate_hz));
  };
  if (isoprof_request* request = lease_.held()) {
    set_period(*request);
  } else {
    const size_t size = options_.buffer_size != 0 ? options_.buffer_size : kDefaultRingSize;
    asking_ = lease_.Claim(0, Ticks(), [&](isoprof_request& entry) {
      taken_samples_ = Acquire(sampling_.taken_samples);
      lost_samples_ = Acquire(lost_count_);
      lost_weight_ = Acquire(lost_sum_);
      Publish(entry.cursor, cursor_ = Acquire(sampling_.head));
      set_period(entry);
      Publish(entry.wants, wants_allocations()            ? ISOPROF_WANTS_ALLOCATIONS
                           : options_.mode == Mode::kWall ? ISOPROF_WANTS_WALL_TIME
                                                          : ISOPROF_WANTS_CPU_TIME);
      Publish(entry.registered_only, options_.registered_only);
      Publish(entry.ring_size, static_cast<uint32_t>(std::bit_ceil(size)));
    });
    if (!asking_)
      return Error{"it has " + std::to_string(ISOPROF_MAX_REQUESTS) +
                   " recorders already; stop one"};
  }
  Wake();
  return {};
}

void RingReader::StopAsking() {
  if (!std::exchange(asking_, false)) return;
  lease_.Release();
  Wake();
}

void RingReader::SetRecipe(const isoprof_recipe& recipe) {
  Publish(sampling_.recipe.id, 0);
  std::atomic_thread_fence(std::memory_order_release);
  std::memcpy(sampling_.recipe.steps, recipe.steps, sizeof recipe.steps);
  Publish(sampling_.recipe.id, recipe.id);
}

void RingReader::KeepLease(CaptureSink& sink) {
  if (!asking_) return;
  if (isoprof_request* request = lease_.held()) {
    Publish(request->cursor, cursor_);
    Publish(request->heartbeat_ticks, Ticks());
  } else if (Ask().ok()) {
    sink.OnNote("the recorder stood still for so long that sampling paused; that time is missing");
    sink.OnChangesLostOf(pid_, MonotonicNow());
  }
  if (Acquire(sampling_.has_interrupter)) return;
  sink.OnLastingNote("sampling of process " + std::to_string(pid_) +
                     " ended early, as its main thread exited or it can start no thread; use BPF");
  StopAsking();
}

// The record's thread was preempted inside the handler. Those after it should not wait a round, for
// by then the code that they ran may have another name.
bool RingReader::AwaitStamp(const isoprof_ring_record& record) {
  // For a whole round, or a process that publishes slowly on purpose could hold up the recorder.
  constexpr int kMostWaits = 100;
  for (; Acquire(record.stamp) != ~cursor_; ++waits_) {
    if (waits_ == kMostWaits) awaited_ = cursor_;
    if (awaited_ == cursor_) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return true;
}

double RingReader::Drain(int64_t until_ns, CaptureSink& sink) {
  const uint64_t head = Acquire(sampling_.head);
  const uint64_t size = Acquire(sampling_.ring_size);
  const uint64_t used = head - cursor_;
  bool sane = used == 0 || (std::has_single_bit(size) && size <= sizeof region_->ring &&
                            used <= size && cursor_ % sizeof(isoprof_ring_record) == 0);
  waits_ = 0;
  while (sane && cursor_ != head) {
    const uint64_t offset = cursor_ & (size - 1);
    const auto& record = *reinterpret_cast<const isoprof_ring_record*>(region_->ring + offset);
    if (!AwaitStamp(record)) break;
    const uint32_t length = Acquire(record.size);
    sane = length != 0 && length % sizeof record == 0 &&
           length <= std::min(size - offset, head - cursor_);
    if (!sane) break;
    const std::span payload(region_->ring + offset + sizeof record, length - sizeof record);
    if (!Deliver(Acquire(record.kind), payload, until_ns, sink)) break;
    cursor_ += length;
  }
  if (!sane) {
    cursor_ = head;
    sink.OnTally("ring.overwritten", 1);
    sink.OnChangesLostOf(pid_, MonotonicNow());
  }
  ReportLosses(sink);
  KeepLease(sink);
  return sane && used != 0 ? static_cast<double>(used) / static_cast<double>(size) : 0;
}

bool RingReader::Deliver(uint32_t kind, std::span<const char> payload, int64_t until_ns,
                         CaptureSink& sink) {
  if (kind == ISOPROF_RING_CAPTURE || kind == ISOPROF_RING_ALLOCATION) {
    isoprof_ring_allocation allocation{};
    const size_t lead = kind == ISOPROF_RING_ALLOCATION ? sizeof allocation : 0;
    if (wants_allocations() != (lead != 0) || payload.size() < lead) return true;
    std::memcpy(&allocation, payload.data(), lead);
    std::optional<Capture> capture = Capture::Parse(payload.subspan(lead));
    if (!capture) return true;
    capture->block = allocation.block;
    capture->caller_sp = allocation.caller_sp;
    isoprof_capture& header = capture->header;
    header.pid = pid_;
    header.time_ns -= clock_offset_ns_;
    const auto time_ns = static_cast<int64_t>(header.time_ns);
    if (time_ns > until_ns) return time_ns > MonotonicNow();
    // Another recorder may have asked for more than this one.
    if (options_.registered_only && capture->Has(ISOPROF_CAPTURE_UNREGISTERED)) return true;
    if (header.state > static_cast<uint8_t>(options_.mode == Mode::kWall
                                                ? ThreadState::kWaitingForCpu
                                                : ThreadState::kRunning))
      return true;
    sink.OnCapture(*capture);
  } else if (kind == ISOPROF_RING_FREE) {
    const isoprof_ring_free freed = Unpack<isoprof_ring_free>(payload).first;
    sink.OnFree(pid_, freed.block, static_cast<int64_t>(freed.time_ns - clock_offset_ns_));
  } else if (kind == ISOPROF_RING_MAPPING) {
    auto [range, path] = Unpack<isoprof_ring_mapping>(payload);
    sink.OnMapping(pid_, {range.start, range.end, range.file_offset, std::move(path), range.inode});
  } else if (kind != ISOPROF_RING_PADDING) {
    const auto [tid, text] = Unpack<uint64_t>(payload);
    if (kind == ISOPROF_RING_THREAD_NAME) sink.OnThreadName(pid_, static_cast<uint32_t>(tid), text);
    if (kind == ISOPROF_RING_THREAD_EXIT) sink.OnThreadExit(pid_, static_cast<uint32_t>(tid));
    if (kind == ISOPROF_RING_NOTE) sink.OnNote(text);
  }
  return true;
}

int64_t RingReader::TakeInterrupterTime() {
  const uint64_t now_ns = Acquire(sampling_.interrupter_ns);
  const uint64_t before_ns = std::exchange(interrupter_ns_, now_ns);
  // The thread counts from zero again after it has stepped aside. The cast bounds a lie.
  return static_cast<uint32_t>(now_ns < before_ns ? now_ns : now_ns - before_ns);
}

void RingReader::ReportLosses(CaptureSink& sink) {
  const uint64_t taken = Acquire(sampling_.taken_samples);
  if (taken != taken_samples_ && !wants_allocations())
    sink.OnTally("samples.taken", taken - std::exchange(taken_samples_, taken));
  const uint64_t samples = Acquire(lost_count_);
  const uint64_t weight = Acquire(lost_sum_);
  if (samples == lost_samples_) return;
  sink.OnLoss(samples - std::exchange(lost_samples_, samples),
              static_cast<int64_t>(weight - std::exchange(lost_weight_, weight)));
}

}  // namespace isoprof
