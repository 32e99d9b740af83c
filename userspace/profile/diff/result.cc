#include "profile/diff/result.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace isoprof {
namespace {

// A side with next to no samples has no upper end worth a number.
bool HasUpperEnd(const ProfileDiff& diff) {
  return diff.most_change <= 100 + 10 * diff.confirmed_change;
}

std::string IntervalText(const ProfileDiff& diff) {
  if (!HasUpperEnd(diff)) return fmt::format("{:+.1f}% or more", 100 * diff.least_change);
  return fmt::format("{:+.1f}% to {:+.1f}%", 100 * diff.least_change, 100 * diff.most_change);
}

// Lost time is in no row, and any function may have had it.
bool IsInDoubt(const ProfileDiff& diff, double limit) {
  const double change = diff.confirmed_change;
  return change > limit ? change - diff.doubt <= limit
                        : diff.doubt > 0 && change + diff.doubt > limit;
}

const char* AdviceFor(const ProfileDiff& diff) {
  if (diff.is_noise_measured)
    return "More runs, taken in turns, or a quieter machine would narrow that";
  if (!diff.measure.is_time())
    return "Several runs a side would measure the noise, which one pair must assume: use `isoprof "
           "diff --before FILE... --after FILE...`";
  return "Several runs a side would measure the noise, which one pair must assume: use `isoprof "
         "compare`, or `isoprof diff --before FILE... --after FILE...`";
}

}  // namespace

DiffResult Conclude(const ProfileDiff& diff, std::optional<double> limit) {
  const Gate untrusted = limit ? Gate::kUntrusted : Gate::kPasses;
  if (!diff.cut_file.empty())
    return {false, untrusted, "cannot tell, since a recording is incomplete", "Record it again"};
  const double change = diff.confirmed_change;
  const std::string_view slower = diff.WordFor(Verdict::kSlower);
  if (limit ? IsInDoubt(diff, *limit) : diff.doubt > std::max(std::abs(change), kSmallChange)) {
    return {
        false, untrusted,
        fmt::format("cannot tell, since samples are missing for {:.1f}% of the {}",
                    100 * diff.doubt, diff.measure.is_time() ? "time" : diff.measure.unit_name()),
        diff.measure.is_time()
            ? "Record again with BPF, and with a larger --buffer-size or a lower --rate"
            : "Record again with a larger --buffer-size or --period"};
  }
  if (diff.whole.before.self == 0 && diff.whole.after.self == 0) {
    return {false, Gate::kPasses, "cannot tell, since there are no samples",
            "Give the commands more work, raise --rate, or use --mode wall if they wait"};
  }
  if (change != 0) {
    const std::string text =
        diff.whole.before.self == 0
            ? fmt::format("{}, as BEFORE had no samples", slower)
            : fmt::format("{:.1f}% {} ({})", 100 * std::abs(change),
                          change < 0 ? diff.WordFor(Verdict::kFaster) : slower, IntervalText(diff));
    if (limit && change > *limit) return {true, Gate::kAboveLimit, text};
    if (!limit || diff.most_change <= *limit) return {true, Gate::kPasses, text};
    return {false, Gate::kPasses,
            fmt::format("{}; cannot tell if it is above {:g}%", text, 100 * *limit),
            AdviceFor(diff), true};
  }
  if (limit ? diff.most_change <= *limit
            : std::max(-diff.least_change, diff.most_change) <= kSmallChange) {
    return {
        true, Gate::kPasses,
        limit ? fmt::format("not more than {:g}% {} ({})", 100 * *limit, slower, IntervalText(diff))
              : fmt::format("within {:g}% ({})", 100 * kSmallChange, IntervalText(diff))};
  }
  const bool has_moved = std::ranges::any_of(
      diff.functions, [](const DiffRow& row) { return row.judgement.verdict != Verdict::kNoise; });
  return {false, Gate::kPasses,
          fmt::format("cannot tell: {}the change may be {}{}",
                      !has_moved               ? ""
                      : diff.measure.is_time() ? "time moved between functions, and in all "
                                               : "some functions changed, and in all ",
                      HasUpperEnd(diff) ? "anything from " : "", IntervalText(diff)),
          AdviceFor(diff), true};
}

}  // namespace isoprof
