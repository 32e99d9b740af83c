// Tells a change from noise, given a row's time in each run of two sides. It knows nothing of
// profiles. docs/comparing.md explains the model and its constants.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace isoprof {

// How far the totals of two runs of one loop may differ.
constexpr double kDefaultDrift = 0.1;
// The chance that the whole of an unchanged program is flagged, were its noise normal.
constexpr double kFalseAlarm = 0.005;
// Other programs' load below this is not told from the error of counting it.
constexpr double kLeastLoad = 0.1;

enum class Verdict : uint8_t { kSlower, kFaster, kNoise };

constexpr std::string_view VerdictName(Verdict verdict) {
  return verdict == Verdict::kNoise ? "noise" : verdict == Verdict::kSlower ? "slower" : "faster";
}

struct Judgement {
  Verdict verdict = Verdict::kNoise;
  double excess = 0;  // the part of the change that the rest of the run does not share
  double margin = 0;  // the largest excess that would be noise
};

// A time in each run.
struct RunTimes {
  std::vector<double> before;
  std::vector<double> after;
};

double Mean(std::span<const double> values);

struct NoiseOptions {
  double drift = kDefaultDrift;
  double false_alarm = kFalseAlarm;
  bool in_turns = false;  // run N of each side came one after the other
  double load = 0;        // the most that other programs took of the spare CPUs in a run, up to 1
};

class Noise {
 public:
  // The steps are those of sampling. `spread` is how many functions share BEFORE's time, counting
  // as if their shares were equal.
  Noise(const NoiseOptions& options, RunTimes whole, double step_before_ns, double step_after_ns,
        double spread);

  // Whether there are runs enough to measure it. Else it is assumed.
  bool is_measured() const { return whole_.before.size() + whole_.after.size() > 2; }

  Judgement JudgeWhole() const { return JudgeAlone(whole_, options_.false_alarm); }
  // By its own time alone.
  Judgement JudgeAlone(const RunTimes& row, double false_alarm) const;
  // Against `steady`, a part of the run that shows how the machine's speed has changed.
  // Without one, that is the rest of the run.
  Judgement JudgeRow(const RunTimes& row, const RunTimes* steady, bool in_kernel) const;

  // The least and the most that the whole may have changed by, as shares of BEFORE.
  std::pair<double, double> IntervalOfWhole() const;

 private:
  struct Bound {
    double deviations = 0;  // that a normal value exceeds with the chance in question
    double log_ratio = 0;   // the most that noise, apart from that of sampling, moves a time
  };

  // A part of the run that shows the machine's speed, and how much of its change a row shares.
  struct Witness {
    const RunTimes* times = nullptr;
    double weight = 0;
    double exposure = 1;  // less if it shows that the load did not change the speed
  };

  // `exposure` is how much of the load's noise applies, from 0 to 1.
  double AssumedLogRatio(double exposure) const;
  Bound BoundOf(const RunTimes& row, Witness witness, double false_alarm) const;
  double Margin(double from_ns, bool upward, Bound bound) const;

  NoiseOptions options_;
  RunTimes whole_;
  double step_before_ns_;
  double step_after_ns_;
  double spread_;
};

}  // namespace isoprof
