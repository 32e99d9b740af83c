#include "backends/suspend/cpu_account.h"

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace isoprof {
namespace {

class ExactAccount final : public CpuAccount {
 public:
  bool IsDue(int64_t used_ns, int64_t, int64_t period_ns) override {
    // Time that no sample could take is carried on, but not without end: the next sample may be in
    // quite other code.
    constexpr int64_t kMostPeriodsOwed = 32;
    // Being suspended costs a sleeper a little CPU time, which must not earn it the next look.
    constexpr int64_t kLeastUse = 100 * kMicrosecond;
    owed_ns_ = std::min(owed_ns_, kMostPeriodsOwed * period_ns) + used_ns;
    return used_ns >= std::min(kLeastUse, period_ns / 4) && owed_ns_ >= period_ns / 2;
  }

  int64_t Settle(bool blocked, int64_t, int64_t) override {
    return blocked ? 0 : std::exchange(owed_ns_, 0);
  }

  void Skip(int64_t) override { owed_ns_ = 0; }

 private:
  int64_t owed_ns_ = 0;
};

class SteppedAccount final : public CpuAccount {
 public:
  explicit SteppedAccount(int64_t now_ns)
      : free_since_ns_(now_ns), watched_until_ns_(now_ns + kWatchAfterStep) {}

  bool IsDue(int64_t used_ns, int64_t now_ns, int64_t period_ns) override {
    period_ns_ = period_ns;
    if (used_ns > 0)
      watched_until_ns_ = std::max(watched_until_ns_, now_ns + kWatchAfterStep + period_ns);
    if (now_ns > watched_until_ns_) free_since_ns_ = now_ns;
    confirmed_ns_ += static_cast<double>(used_ns);
    return now_ns <= watched_until_ns_;
  }

  int64_t Settle(bool blocked, int64_t stopped_ns, int64_t resumed_ns) override {
    const auto free_ns =
        static_cast<double>(stopped_ns - std::exchange(free_since_ns_, resumed_ns));
    if (blocked) return 0;
    watched_until_ns_ = resumed_ns + kWatchAfterRunning + period_ns_;
    claimed_ns_ += free_ns;
    if (claimed_ns_ > kMemory) {
      claimed_ns_ /= 2;
      confirmed_ns_ /= 2;
    }
    // The clock may be a step or two behind.
    const double share = std::min(1.0, (confirmed_ns_ + kWatchAfterStep) / claimed_ns_);
    return std::max<int64_t>(static_cast<int64_t>(free_ns * share), 1);
  }

  void Skip(int64_t now_ns) override {
    free_since_ns_ = now_ns;
    watched_until_ns_ = std::max(watched_until_ns_, now_ns + kWatchAfterStep);
  }

 private:
  // The first is short, or the CPU time that looks cost a sleeper would keep it watched.
  static constexpr int64_t kWatchAfterStep = 20 * kMillisecond;
  static constexpr int64_t kWatchAfterRunning = 200 * kMillisecond;
  static constexpr double kMemory = kSecond;

  int64_t free_since_ns_;
  int64_t watched_until_ns_;

  int64_t period_ns_ = 0;
  double claimed_ns_ = 1;
  double confirmed_ns_ = 0;
};

}  // namespace

std::unique_ptr<CpuAccount> CpuAccount::Exact() { return std::make_unique<ExactAccount>(); }

std::unique_ptr<CpuAccount> CpuAccount::Stepped(int64_t now_ns) {
  return std::make_unique<SteppedAccount>(now_ns);
}

}  // namespace isoprof
