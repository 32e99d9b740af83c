#include "backends/ebpf/sweeper.h"

#include <cerrno>

#include "base/units.h"
#include "compat/clock.h"

namespace isoprof {

constexpr int64_t kSweepInterval = 500 * kMillisecond;

UniqueFd Sweeper::Begin() {
  next_ns_ = MonotonicNow() + kSweepInterval;
  UniqueFd iterator = programs_.OpenSweep();
  if (!iterator.valid()) failure_ = errno;
  return iterator;
}

bool Sweeper::Advance(const UniqueFd& iterator, uint64_t until_ns) {
  // Those of other processes count too, and take about a millisecond.
  constexpr uint32_t kThreadsPerStep = 4096;
  programs_.SetSweep({until_ns, static_cast<uint64_t>(least_wait_ns_), kThreadsPerStep});
  // The program prints nothing, so a read runs it until it asks for a pause, or a signal comes.
  char nothing = 0;
  if (read(iterator.get(), &nothing, 1) >= 0) return false;
  if (errno == EAGAIN || errno == EINTR) return true;
  failure_ = errno;
  return false;
}

void Sweeper::FindSleepers() {
  const UniqueFd iterator = Begin();
  for (bool more = iterator.valid(); more;) more = Advance(iterator, 0);
}

void Sweeper::BeginCatchingUp() {
  iterator_ = Begin();
  least_wait_ns_ = 0;
}

void Sweeper::Step(uint64_t until_ns) {
  if (!is_under_way() && MonotonicNow() >= next_ns_) {
    iterator_ = Begin();
    least_wait_ns_ = kSweepInterval / 2;
  }
  if (!is_under_way() || Advance(iterator_, until_ns)) return;
  iterator_ = UniqueFd();
  next_ns_ = MonotonicNow() + kSweepInterval;
}

}  // namespace isoprof
