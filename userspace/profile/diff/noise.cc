#include "profile/diff/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

namespace isoprof {
namespace {

// A program of many functions feels its neighbours on the machine more than one loop does, up to
// this many times.
constexpr double kMostDrifts = 4.5;
// From this load on, one loop varies as much, since it shares cores and caches.
constexpr double kFullLoad = 0.4;
// A row's time follows the rest of the run's to this power, since both feel the machine's speed.
// Allowing for that takes this much off its noise.
constexpr double kSharedWithRest = 0.75;
constexpr double kNoiseThatRestExplains = 0.2;
constexpr double kLeastOwnShareOfExcess = 0.3;
// Small rows come and go with a JIT's choices and the state of caches, which one pair cannot show.
constexpr double kLeastShareOfWholeNoise = 1.0 / 6;
// The kernel's work depends on its caches, its free pages and others' interrupts.
constexpr double kKernelNoiseFactor = 2;
// A timer counts a busy thread's time far better than chance would, but not a brief thread's.
constexpr double kLeastSamplingShare = 0.25;
// Keeps the logarithm of a time of few samples, or none, within bounds.
constexpr double kStepsAddedToTimes = 4;
// A few runs can agree by luck, so one more is counted that is off by this share of the drift.
constexpr double kPriorShareOfDrift = 0.25;
// Runs that follow each other share the machine's mood. Unless the sides took turns, this part of a
// run's variance does not average out.
constexpr double kLastingVariance = 0.15;

double Squared(double value) { return value * value; }

// How many standard deviations a normal value exceeds, either way, with this chance.
double Deviations(double chance) {
  double low = 0;
  double high = 16;
  while (high - low > 1e-3) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) > chance ? low : high) = middle;
  }
  return high;
}

// The same for Student's t, by Wallace's approximation, which errs on the high side.
double StudentDeviations(double normal, double freedom) {
  const double z = normal * (8 * freedom + 3) / (8 * freedom + 1);
  return std::sqrt(freedom * std::expm1(std::min(Squared(z) / freedom, 30.0)));
}

double SumOfSquares(std::span<const double> values) {
  const double mean = Mean(values);
  double sum = 0;
  for (const double value : values) sum += Squared(value - mean);
  return sum;
}

// If all of one side's logarithms exceed all of the other's, how far the means are from their inner
// edges together.
std::optional<double> SlackOfApart(const std::vector<double>& before,
                                   const std::vector<double>& after) {
  const auto log_of_mean = [](std::vector<double> logs) {
    for (double& value : logs) value = std::exp(value);
    return std::log(Mean(logs));
  };
  const double gap = std::max(std::ranges::min(after) - std::ranges::max(before),
                              std::ranges::min(before) - std::ranges::max(after));
  if (gap <= 0) return std::nullopt;
  return std::abs(log_of_mean(after) - log_of_mean(before)) - gap;
}

Judgement Judged(double excess, double margin) {
  const Verdict way = excess > 0 ? Verdict::kSlower : Verdict::kFaster;
  return {std::abs(excess) > margin ? way : Verdict::kNoise, excess, margin};
}

}  // namespace

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Noise::Noise(const NoiseOptions& options, RunTimes whole, double step_before_ns,
             double step_after_ns, double spread)
    : options_(options),
      whole_(std::move(whole)),
      step_before_ns_(step_before_ns),
      step_after_ns_(step_after_ns),
      spread_(spread) {}

double Noise::AssumedLogRatio(double exposure) const {
  const double load = std::clamp((options_.load - kLeastLoad) / (kFullLoad - kLeastLoad), 0.0, 1.0);
  const double drifts =
      std::max({std::sqrt(spread_), spread_ / 2, 1 + (kMostDrifts - 1) * load * exposure});
  return std::log1p(options_.drift) * std::min(drifts, kMostDrifts);
}

// It works on logarithms, so a time that has grown has no more noise for that.
Noise::Bound Noise::BoundOf(const RunTimes& row, Witness witness, double false_alarm) const {
  const double normal = Deviations(false_alarm);
  if (!is_measured())
    return {normal, AssumedLogRatio(witness.exposure) * normal / Deviations(kFalseAlarm)};
  const double added_ns = kStepsAddedToTimes * std::max(step_before_ns_, step_after_ns_);
  const auto logs = [&](std::vector<double> RunTimes::*side) {
    std::vector<double> values = row.*side;
    for (size_t run = 0; run < values.size(); ++run) {
      values[run] = std::log(values[run] + added_ns);
      if (witness.weight > 0)
        values[run] -= witness.weight * std::log((witness.times->*side)[run] + added_ns);
    }
    return values;
  };
  const std::vector<double> before = logs(&RunTimes::before);
  std::vector<double> after = logs(&RunTimes::after);
  // Few runs prove little by their variance, and one slow run of AFTER widens it. So it is also
  // enough that even the nearest pair is beyond the most noise that one pair is assumed to have.
  const double most = std::log1p(std::max(options_.drift, kDefaultDrift)) * kMostDrifts * normal /
                          Deviations(kFalseAlarm) +
                      SlackOfApart(before, after).value_or(HUGE_VAL);
  const auto bound = [&](double freedom, double variance) {
    return Bound{normal, std::min(StudentDeviations(normal, freedom) * std::sqrt(variance), most)};
  };
  const double prior = Squared(kPriorShareOfDrift * options_.drift);
  const auto before_runs = static_cast<double>(before.size());
  const auto after_runs = static_cast<double>(after.size());
  if (options_.in_turns) {
    for (size_t run = 0; run < after.size(); ++run) after[run] -= before[run];
    const double variance = (SumOfSquares(after) + 2 * prior) / after_runs;
    return bound(after_runs, variance / after_runs);
  }
  const double freedom = before_runs + after_runs - 1;
  const double variance = (SumOfSquares(before) + SumOfSquares(after) + prior) / freedom;
  const double share = 1 / before_runs + 1 / after_runs + 2 * kLastingVariance;
  return bound(freedom, variance * share);
}

// The largest change from this time that unchanged code would show. It depends on no other time.
double Noise::Margin(double from_ns, bool upward, Bound bound) const {
  const double before_step = step_before_ns_ / static_cast<double>(whole_.before.size());
  const double after_step = step_after_ns_ / static_cast<double>(whole_.after.size());
  const double share = from_ns / std::max(Mean(whole_.before), 1.0);
  const double z2 = Squared(bound.deviations) * std::max(kLeastSamplingShare, 1 - share);
  // A change of m has the variance from_ns * (both steps) + m * after_step.
  const double lean = z2 * after_step / 2;
  const double sampling = std::sqrt(Squared(lean) + z2 * from_ns * (before_step + after_step)) +
                          (upward ? lean : -lean);
  const double added_ns =
      is_measured() ? kStepsAddedToTimes * std::max(step_before_ns_, step_after_ns_) : 0;
  const double machine =
      (from_ns + added_ns) * std::abs(std::expm1(upward ? bound.log_ratio : -bound.log_ratio));
  // Measured noise has that of sampling in it.
  return is_measured() ? std::max(sampling, machine) : std::hypot(sampling, machine);
}

Judgement Noise::JudgeAlone(const RunTimes& row, double false_alarm) const {
  const double before_ns = Mean(row.before);
  const double change_ns = Mean(row.after) - before_ns;
  return Judged(change_ns, Margin(before_ns, change_ns >= 0, BoundOf(row, {}, false_alarm)));
}

Judgement Noise::JudgeRow(const RunTimes& row, const RunTimes* steady, bool in_kernel) const {
  const double before_ns = Mean(row.before);
  const double after_ns = Mean(row.after);
  const double whole_weight = std::max(Mean(whole_.before), 1.0);
  RunTimes rest;
  if (!steady) {
    rest = whole_;
    for (size_t run = 0; run < row.before.size(); ++run) rest.before[run] -= row.before[run];
    for (size_t run = 0; run < row.after.size(); ++run) rest.after[run] -= row.after[run];
    steady = &rest;
  }
  // A small rest says little of the machine.
  const double trust = std::clamp(2 * Mean(steady->before) / whole_weight, 0.0, 1.0);
  const double speed =
      std::log(std::max(Mean(steady->after), 1.0) / std::max(Mean(steady->before), 1.0));
  const double moved = std::abs(speed) / std::max(std::log1p(options_.drift), 1e-3);
  const Witness witness{steady, trust * kSharedWithRest,
                        std::clamp(std::max(1 - 1.5 * trust, Squared(moved)), 0.0, 1.0)};
  const double most_speed = BoundOf(whole_, {}, kFalseAlarm).log_ratio;
  const double from_ns =
      before_ns * std::exp(witness.weight * std::clamp(speed, -most_speed, most_speed));

  // Each row gets its share of the false alarms, so that a hot one is not held to the standard of a
  // thousand cold ones. One that grew gets no less than it had before.
  const double share = std::clamp(before_ns / whole_weight, 1e-4, 1.0);
  Bound bound = BoundOf(row, witness, options_.false_alarm * share);
  if (!is_measured())
    bound.log_ratio *= (1 - trust * kNoiseThatRestExplains) * (in_kernel ? kKernelNoiseFactor : 1);
  const double least_ns =
      is_measured() ? 0 : kLeastShareOfWholeNoise * whole_weight * std::expm1(AssumedLogRatio(0));
  Judgement judgement =
      Judged(after_ns - from_ns, std::max(Margin(from_ns, after_ns >= from_ns, bound), least_ns));
  // A row that stood still while the others moved has not changed.
  if ((after_ns - before_ns) / judgement.excess < kLeastOwnShareOfExcess)
    judgement.verdict = Verdict::kNoise;
  return judgement;
}

std::pair<double, double> Noise::IntervalOfWhole() const {
  const double before_ns = std::max(Mean(whole_.before), 1.0);
  const Bound bound = BoundOf(whole_, {}, options_.false_alarm);
  const double widest = 1 + Margin(before_ns, true, bound) / before_ns;
  const double ratio = std::max(Mean(whole_.after), 1.0) / before_ns;
  // The margin for fewer samples is not quite that for more.
  if (JudgeWhole().verdict == Verdict::kNoise)
    return {std::min(ratio / widest - 1, 0.0), std::max(ratio * widest - 1, 0.0)};
  return {ratio / widest - 1, ratio * widest - 1};
}

}  // namespace isoprof
