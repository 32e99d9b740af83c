#include "profile/diff/noise.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace isoprof {
namespace {

// The chance that unchanged code has any row of a table flagged, were its noise normal.
constexpr double kFalseAlarm = 0.01;
constexpr size_t kMostWitnesses = 20;
constexpr double kMostWitnessVariance = 0.1;  // 20 samples in each run
constexpr size_t kWitnessesForScatter = 5;
constexpr double kMostSpread = 25;
constexpr double kDriftPerOwnNoise = 5;
// The kernel's work depends on its caches, its free pages and others' interrupts.
constexpr double kKernelNoiseFactor = 3;
// A timer counts a busy thread's time far better than chance would, but not a brief thread's.
constexpr double kLeastSamplingShare = 0.25;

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

double MeanTime(const MeasuredPair& row) { return (row.before.time_ns + row.after.time_ns) / 2; }

double MeanTime(const std::vector<MeasuredPair>& rows) {
  double sum = 0;
  for (const MeasuredPair& row : rows) sum += MeanTime(row);
  return sum;
}

// A row that is sampled well enough in both runs to tell of the machine's speed.
struct Witness {
  size_t row = 0;
  double time_ns = 0;
  double log_ratio = 0;
  double variance = 0;  // of log_ratio, from sampling
};

// The heaviest, in the order of their ratios.
std::vector<Witness> Witnesses(const std::vector<MeasuredPair>& rows) {
  std::vector<Witness> found;
  for (size_t index = 0; index < rows.size(); ++index) {
    const auto& [before, after, in_kernel] = rows[index];
    if (in_kernel || before.time_ns == 0 || after.time_ns == 0) continue;
    const double variance =
        before.variance / Squared(before.time_ns) + after.variance / Squared(after.time_ns);
    if (variance > kMostWitnessVariance) continue;
    found.push_back(
        {index, MeanTime(rows[index]), std::log(after.time_ns / before.time_ns), variance});
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const Witness& a, const Witness& b) { return a.time_ns > b.time_ns; });
  found.resize(std::min(found.size(), kMostWitnesses));
  std::sort(found.begin(), found.end(),
            [](const Witness& a, const Witness& b) { return a.log_ratio < b.log_ratio; });
  return found;
}

// Between the two in the middle, the value nearest to no change.
double MedianLogRatio(const std::vector<Witness>& witnesses) {
  return std::clamp(0.0, witnesses[(witnesses.size() - 1) / 2].log_ratio,
                    witnesses[witnesses.size() / 2].log_ratio);
}

// From the upper quartile, so that up to a quarter of the witnesses may really have changed.
double Scatter(const std::vector<Witness>& witnesses) {
  if (witnesses.size() < kWitnessesForScatter) return 0;
  const double median = MedianLogRatio(witnesses);
  const double quartile = Deviations(0.25);
  std::vector<double> variances;
  for (const Witness& witness : witnesses) {
    variances.push_back(Squared((witness.log_ratio - median) / quartile) - witness.variance);
  }
  std::sort(variances.begin(), variances.end());
  return std::sqrt(std::max(0.0, variances[(variances.size() - 1) * 3 / 4]));
}

// A small row is seen for only a few moments of the run, so less of its noise averages out.
double RowVariance(const RunNoise& noise, double share, bool in_kernel) {
  return Squared(noise.scatter) + Squared(noise.own * (in_kernel ? kKernelNoiseFactor : 1)) / share;
}

// What the other rows say of the machine's speed. Where they say little, it stays near no change.
struct SpeedEstimate {
  double log_ratio = 0;
  double variance = 0;
  double trust = 0;  // in the rows, from 0 to 1
};

SpeedEstimate SpeedWithout(size_t row, std::vector<Witness> witnesses, const RunNoise& noise,
                           double whole_ns) {
  std::erase_if(witnesses, [row](const Witness& witness) { return witness.row == row; });
  const double prior = Squared(noise.speed);
  if (witnesses.empty() || prior == 0) return {.variance = prior};
  double sum = 0;
  for (const Witness& witness : witnesses) {
    sum += witness.variance + RowVariance(noise, witness.time_ns / whole_ns, false);
  }
  const double of_mean = sum / Squared(static_cast<double>(witnesses.size()));
  const double of_median = of_mean * (witnesses.size() > 2 ? std::numbers::pi / 2 : 1);
  const double trust = prior / (prior + of_median);
  return {trust * MedianLogRatio(witnesses), trust * of_median, trust};
}

Judgement Judged(double excess_ns, double margin_ns) {
  const Verdict way = excess_ns > 0 ? Verdict::kSlower : Verdict::kFaster;
  return {std::abs(excess_ns) > margin_ns ? way : Verdict::kNoise, excess_ns, margin_ns};
}

}  // namespace

RunNoise EstimateNoise(const std::vector<MeasuredPair>& functions, double drift) {
  // The more functions move as one, the likelier it is the machine that moved them.
  const double whole_ns = MeanTime(functions);
  double concentration = 0;
  for (const MeasuredPair& row : functions) concentration += Squared(MeanTime(row) / whole_ns);
  const double spread = std::min(1 / concentration, kMostSpread);
  return {.speed = std::log1p(drift) / Deviations(kFalseAlarm) * std::sqrt(spread),
          .scatter = Scatter(Witnesses(functions)),
          .own = drift / kDriftPerOwnNoise};
}

Judgement JudgeWhole(const MeasuredPair& whole, const RunNoise& noise) {
  const double sampling = kLeastSamplingShare * (whole.before.variance + whole.after.variance) /
                          Squared(MeanTime(whole));
  const double most_log_ratio =
      Deviations(kFalseAlarm) * std::sqrt(sampling + Squared(noise.speed) + Squared(noise.scatter));
  const double excess_ns = whole.after.time_ns - whole.before.time_ns;
  return Judged(excess_ns, whole.before.time_ns *
                               std::abs(std::expm1(std::copysign(most_log_ratio, excess_ns))));
}

std::vector<Judgement> JudgeRows(const std::vector<MeasuredPair>& rows, const RunNoise& noise) {
  const double whole_ns = MeanTime(rows);
  const std::vector<Witness> witnesses = Witnesses(rows);
  std::vector<Judgement> judgements(rows.size());
  for (size_t index = 0; index < rows.size(); ++index) {
    const auto& [before, after, in_kernel] = rows[index];
    if (MeanTime(rows[index]) == 0) continue;
    const double share = MeanTime(rows[index]) / whole_ns;
    const SpeedEstimate speed = SpeedWithout(index, witnesses, noise, whole_ns);
    // A row that stood still while the others moved has not changed either.
    const double scaled_ns = before.time_ns * std::exp(speed.log_ratio);
    const double expected_ns = std::clamp(after.time_ns, std::min(before.time_ns, scaled_ns),
                                          std::max(before.time_ns, scaled_ns));
    const double sampling = (after.variance + before.variance * std::exp(2 * speed.log_ratio)) *
                            std::max(kLeastSamplingShare, 1 - share * (1 - speed.trust));
    // The geometric mean, or no change could exceed a wide noise; a new row has nothing to scale.
    const double variance =
        sampling + after.time_ns * expected_ns * (speed.variance + Squared(noise.scatter)) +
        Squared(MeanTime(rows[index])) * RowVariance({.own = noise.own}, share, in_kernel);
    // Each row gets its share of the false alarms, so that a hot one is not held to the standard
    // of a thousand cold ones.
    judgements[index] =
        Judged(after.time_ns - expected_ns, Deviations(kFalseAlarm * share) * std::sqrt(variance));
  }
  return judgements;
}

}  // namespace isoprof
