// Compares runs of the same work: what got slower and faster, which of those changes stand out from
// noise, and which calls explain them. docs/comparing.md gives the method. A result owns its text.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "profile/diff/noise.h"
#include "profile/diff/run.h"
#include "profile/diff/span_changes.h"

namespace isoprof {

constexpr size_t kMostRunsOfSide = 1000;

// Its times are the means of each side's runs.
struct DiffRow {
  RunFunction code;   // of a group, only the name
  std::string place;  // of a function: its module or script, without folders or version
  std::string label;  // the name, with a suffix if `place` does not tell it from a namesake
  Cost before;
  Cost after;
  Judgement judgement;  // of the own time
  Judgement total;      // of a function's, with its callees
};

struct DiffCause {
  uint32_t row = 0;
  double excess = 0;
};

struct ProfileDiff {
  // "slower" and "faster" for time, and else "more" and "less".
  std::string_view WordFor(Verdict verdict) const {
    if (measure.is_time() || verdict == Verdict::kNoise) return VerdictName(verdict);
    return verdict == Verdict::kSlower ? "more" : "less";
  }

  Measure measure;
  DiffRow whole;    // with the lost samples
  DiffRow elapsed;  // which nothing else depends on
  bool is_noise_measured = false;
  // In both lists the slower rows come first, then the faster, then the rest; each by excess.
  std::vector<DiffRow> functions;
  std::vector<DiffRow> groups;
  std::vector<DiffCause> causes;  // the largest first
  std::vector<SpanChange> spans;  // nothing else depends on these

  // As shares of BEFORE's time, and negative if faster. The change is the whole run's if that is
  // beyond noise, and else the sum of the causes' excesses.
  double confirmed_change = 0;
  double least_change = 0;
  double most_change = 0;
  // How far the time that the recordings lack could move those.
  double doubt = 0;
  std::string cut_file;       // with one, nothing is flagged
  bool is_slow_core = false;  // could explain the change, and so nothing is flagged
  std::vector<std::string> warnings;

  // For a picture: the run of each side that is nearest to its mean, and by FunctionId of that run
  // an index into `functions`, or kNoDiffRow for a function that is in no sample.
  size_t typical_before = 0;
  size_t typical_after = 0;
  std::vector<uint32_t> row_of_before;
  std::vector<uint32_t> row_of_after;
};

constexpr uint32_t kNoDiffRow = ~uint32_t{0};

// Each side has a run at least. Fails if the modes or the events differ.
Result<ProfileDiff> CompareRuns(std::span<const MeasuredRun> before,
                                std::span<const MeasuredRun> after, NoiseOptions options = {});

}  // namespace isoprof
