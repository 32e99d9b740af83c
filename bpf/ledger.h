// Finds the ticks that a thread should have had and did not. A timer skips ticks while a capture
// outlasts the period or interrupts are off, and the kernel may throttle it.
//
// The gap between two ticks cannot tell how many: it also holds idle time, other threads, and time
// that a hypervisor stole. So a thread's ledger sets the weights of its samples against the CPU
// time that the scheduler has counted for it. That count is exact when the thread leaves a CPU, and
// up to 10 ms behind while it runs, so the ledger pays late but not too much.
//
// A capture of a deep stack may itself outlast the period. Several in a row would make the kernel
// hold back all timers of that CPU, so the thread then gets a rest of the same length. The ticks of
// the capture and of the rest go to its next capture of a deep stack, and never to shallow code.
// Some kernels also hold the timer back for a few periods after a long capture. If the stack is
// shallow by the next tick, it changed at an unknown time between, so each side gets half of those.
#pragma once

#include "bpf/integers.h"

enum {
  // A longer capture is more likely one during which the CPU was stolen.
  ISOPROF_LONGEST_CAPTURE_NS = 1000000,
  // How far weights may run ahead of the scheduler's count.
  ISOPROF_MOST_ADVANCE_NS = 20000000,
  ISOPROF_LONGEST_HOLD_NS = 400000,
};

// What a tick sees of its thread.
struct isoprof_tick {
  uint64_t time_ns;
  uint64_t period_ns;
  uint64_t runtime_ns;  // the scheduler's count
  uint64_t switches;    // how often it has left a CPU
};

struct isoprof_ledger {
  struct isoprof_tick last;
  int64_t unpaid_ns;    // CPU time less weights
  uint64_t capture_ns;  // what the last capture took, if it was long and counts as CPU time
  uint64_t rest_until_ns;
  uint64_t deep_bytes;  // a stack of at least this size counts as deep; 0 if none does
  uint64_t deep_ticks;  // that wait for a deep capture
  uint64_t held_ticks;  // those of them that came after the last capture and before the last tick
  uint32_t is_open;     // the count has moved since the first tick, so none of it is older time
  uint32_t was_sampled;
};

// A turn on a CPU may end up to a period after its last tick, or have no tick at all. That is the
// chance of sampling, and paying for it would favour threads that switch often.
static inline int64_t isoprof_unpaid_at(const struct isoprof_ledger* ledger,
                                        const struct isoprof_tick* tick) {
  if (!ledger->is_open || ledger->last.period_ns != tick->period_ns) return 0;
  const uint64_t turns = tick->switches - ledger->last.switches;
  const int64_t unpaid = ledger->unpaid_ns + (int64_t)(tick->runtime_ns - ledger->last.runtime_ns -
                                                       turns * tick->period_ns);
  return turns != 0 && unpaid < 0 ? 0 : unpaid;
}

// The ticks that the last capture cost. They are known before the scheduler next counts.
static inline uint64_t isoprof_ticks_of_capture(const struct isoprof_ledger* ledger,
                                                const struct isoprof_tick* tick) {
  const uint64_t period = tick->period_ns;
  if (ledger->capture_ns == 0 || ledger->last.period_ns != period ||
      ledger->last.switches != tick->switches) {
    return 0;
  }
  const uint64_t passed = (tick->time_ns - ledger->last.time_ns + period / 2) / period;
  const uint64_t most = (ledger->capture_ns + ISOPROF_LONGEST_HOLD_NS) / period + 1;
  return passed > most ? most : passed - (passed != 0);
}

// Enters a tick, and returns how many skipped ones it stands for besides. A ledger starts as zeros.
static inline uint64_t isoprof_enter_tick(struct isoprof_ledger* ledger,
                                          const struct isoprof_tick* tick) {
  int64_t unpaid = isoprof_unpaid_at(ledger, tick) - (int64_t)tick->period_ns;
  const uint64_t of_capture =
      unpaid > -ISOPROF_MOST_ADVANCE_NS ? isoprof_ticks_of_capture(ledger, tick) : 0;
  const uint64_t inside = ledger->capture_ns / tick->period_ns;
  ledger->held_ticks = of_capture > inside ? of_capture - inside : 0;
  unpaid -= (int64_t)(of_capture * tick->period_ns);
  const uint64_t skipped = unpaid > 0 ? (uint64_t)unpaid / tick->period_ns : 0;
  ledger->deep_ticks =
      ledger->last.period_ns == tick->period_ns ? ledger->deep_ticks + of_capture : 0;
  ledger->is_open = ledger->last.period_ns == tick->period_ns &&
                    (ledger->is_open || ledger->last.runtime_ns != tick->runtime_ns);
  ledger->unpaid_ns = unpaid - (int64_t)(skipped * tick->period_ns);
  ledger->capture_ns = 0;
  ledger->last = *tick;
  return skipped;
}

// Takes the ticks that the last one stands for, and returns those that its capture is to carry.
// With 0 there is to be no capture.
static inline uint64_t isoprof_ticks_to_carry(struct isoprof_ledger* ledger, uint64_t ticks,
                                              uint64_t stack_bytes) {
  if (ledger->deep_bytes == 0 || stack_bytes < ledger->deep_bytes) {
    ledger->deep_ticks -= ledger->held_ticks / 2;
    return ticks + ledger->held_ticks / 2;
  }
  ticks += ledger->deep_ticks;
  ledger->deep_ticks = ledger->last.time_ns < ledger->rest_until_ns ? ticks : 0;
  return ticks - ledger->deep_ticks;
}

// The last tick's capture ended at `now_ns`. Some kernels leave interrupts out of CPU time.
static inline void isoprof_enter_capture(struct isoprof_ledger* ledger, uint64_t now_ns,
                                         uint64_t stack_bytes, int is_cpu_time) {
  const uint64_t length = now_ns - ledger->last.time_ns;
  if (length <= ledger->last.period_ns / 4 || length > ISOPROF_LONGEST_CAPTURE_NS) return;
  ledger->capture_ns = is_cpu_time ? length : 0;
  if (length > ledger->last.period_ns / 2) ledger->rest_until_ns = now_ns + length;
  ledger->deep_bytes = stack_bytes / 2;
}

// Whether one sample may stand for these. After a long stretch the thread may be in other code.
static inline int isoprof_can_place(uint64_t skipped, uint64_t period_ns) {
  return skipped <= 4 || skipped * period_ns <= 50000000;
}

// The skipped ticks that no sample of a thread that is ending will stand for.
static inline uint64_t isoprof_ticks_unpaid(const struct isoprof_ledger* ledger,
                                            const struct isoprof_tick* end) {
  const int64_t unpaid = isoprof_unpaid_at(ledger, end) - (int64_t)end->period_ns;
  return ledger->deep_ticks + (unpaid > 0 ? (uint64_t)unpaid / end->period_ns : 0);
}
