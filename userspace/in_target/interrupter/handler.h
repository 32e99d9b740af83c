// The signal handler that takes a capture, and what it shares with the interrupter. It runs on the
// interrupted thread, perhaps inside malloc or another handler, and calls only
// compat/signal_safe.h.
#pragma once

#include <signal.h>

#include <atomic>
#include <cstdint>

#include "bpf/region.h"

namespace isoprof {

// The interrupter's word to one thread's handler. All accesses are relaxed but those of `pending`,
// which is stored with release before the signal is sent.
struct Summons {
  std::atomic<uint32_t> tid;
  std::atomic<uint8_t> pending;
  std::atomic<uint8_t> state;    // ThreadState
  std::atomic<int64_t> owed_ns;  // the handler takes this as the capture's weight
};

struct HandlerState {
  std::atomic<isoprof_region*> region;  // null while nothing is sampled
  std::atomic<uint64_t> ring_size;
  std::atomic<uint64_t> ring_limit;  // no record may end past this position
  std::atomic<bool> wall;
  std::atomic<uint64_t> allocation_period_bytes;  // 0 while nobody wants them
  std::atomic<int> running;                       // handlers that may be using `region`
  bool needs_signal_stack;    // a goroutine's own has no room for a signal's frame
  std::atomic<int> signal;    // that the next two are for
  struct sigaction previous;  // the handler that ours displaced, written before it is installed
  struct sigaction older;     // what `previous` was, before ours was installed again
  Summons summonses[ISOPROF_BUCKETS][ISOPROF_BUCKET_SIZE];  // by tid, as in the region's directory
};

extern HandlerState g_handler;

void HandleSignal(int signal, siginfo_t* info, void* context);

// Completes a capture of the calling thread, which has its registers, its weight and its state, and
// puts it into the ring. `allocation` is null for one of time. Returns whether it is there.
bool WriteCapture(isoprof_region& region, uint32_t tid, isoprof_capture& capture,
                  const isoprof_ring_allocation* allocation);

// The thread's slot, or null if it has none.
const isoprof_slot* FindSlot(const isoprof_region& region, uint32_t tid);

// Room for one record in the ring. The destructor publishes it.
class RingReservation {
 public:
  RingReservation(isoprof_region& region, uint32_t kind, uint64_t payload_size);
  RingReservation(const RingReservation&) = delete;
  ~RingReservation();

  // Null if the ring is full.
  char* payload() const { return record_ ? reinterpret_cast<char*>(record_ + 1) : nullptr; }

 private:
  isoprof_ring_record* record_ = nullptr;
  uint64_t position_ = 0;
};

}  // namespace isoprof
