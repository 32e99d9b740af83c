// Tells a change from noise, given one measurement of each row in each of two runs. It knows
// nothing of profiles. docs/comparing.md explains the model and its constants.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace isoprof {

// How far the totals of two runs of one loop may differ.
constexpr double kDefaultDrift = 0.1;

enum class Verdict : uint8_t { kSlower, kFaster, kNoise };

constexpr std::string_view VerdictName(Verdict verdict) {
  return verdict == Verdict::kNoise ? "noise" : verdict == Verdict::kSlower ? "slower" : "faster";
}

struct Judgement {
  Verdict verdict = Verdict::kNoise;
  double excess_ns = 0;  // the part of the change that the other rows do not share
  double margin_ns = 0;  // the largest excess that would be noise
};

struct Measured {
  double time_ns = 0;
  double variance = 0;  // that sampling gives time_ns
};

struct MeasuredPair {
  Measured before;
  Measured after;
  bool in_kernel = false;
};

// Standard deviations of log(after / before), for unchanged code.
struct RunNoise {
  double speed = 0;    // of the machine's speed, which all rows share
  double scatter = 0;  // of each row around that, as measured
  double own = 0;      // assumed besides, of a row that takes the whole run
};

RunNoise EstimateNoise(const std::vector<MeasuredPair>& functions, double drift);

// Both runs must have taken some time.
Judgement JudgeWhole(const MeasuredPair& whole, const RunNoise& noise);
std::vector<Judgement> JudgeRows(const std::vector<MeasuredPair>& rows, const RunNoise& noise);

}  // namespace isoprof
