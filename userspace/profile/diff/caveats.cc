#include "profile/diff/caveats.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"

namespace isoprof {
namespace {

using Runs = std::span<const MeasuredRun>;

// As means of a side's runs.
struct Lacks {
  double whole_weight = 0;
  double lost_ns = 0;
  double unsampled_ns = 0;

  explicit Lacks(Runs side) {
    const auto count = static_cast<double>(side.size());
    for (const MeasuredRun& run : side) {
      whole_weight += static_cast<double>(run.whole_weight) / count;
      lost_ns += static_cast<double>(run.totals.lost_weight) / count;
      unsampled_ns += static_cast<double>(run.unsampled_ns) / count;
    }
  }
};

// The fallback misses brief and static programs. That matters only if one side has more of them,
// beyond what start-up and the clocks' own error explain.
double UnsampledDifference(const Lacks& before, const Lacks& after) {
  const double difference = after.unsampled_ns - before.unsampled_ns;
  const double usual = 30 * kMillisecond + (before.unsampled_ns + before.whole_weight) / 10;
  return std::abs(difference) > usual ? difference : 0;
}

}  // namespace

bool BackendsDiffer(Runs before, Runs after) {
  const auto differs = [&](const MeasuredRun& run) {
    return run.info.backend != before[0].info.backend;
  };
  return std::ranges::any_of(before, differs) || std::ranges::any_of(after, differs);
}

std::string CutFile(Runs before, Runs after) {
  for (const Runs side : {before, after}) {
    const auto cut = std::ranges::find_if(side, &MeasuredRun::is_cut);
    if (cut != side.end()) return cut->path;
  }
  return {};
}

double HighestLoad(Runs before, Runs after) {
  uint32_t percent = 0;
  for (const Runs side : {before, after}) {
    for (const MeasuredRun& run : side) {
      if (run.info.measure.is_time()) percent = std::max(percent, run.info.load_percent);
    }
  }
  return std::min(percent, 100U) / 100.0;
}

double Doubt(Runs before_runs, Runs after_runs) {
  const Lacks before(before_runs);
  const Lacks after(after_runs);
  return (std::max(before.lost_ns, after.lost_ns) + std::abs(UnsampledDifference(before, after))) /
         std::max(before.whole_weight, 1.0);
}

std::vector<std::string> Warnings(Runs before, Runs after, const ProfileDiff& diff) {
  std::vector<std::string> warnings;
  if (!diff.cut_file.empty()) {
    warnings.push_back(
        diff.cut_file +
        " is cut off or damaged, so its times are too short, and nothing is judged.");
  }
  if (diff.is_slow_core) {
    warnings.emplace_back(
        "The CPU ran slower during one of the runs, as when another guest shares its core. That "
        "could explain the change, so nothing is flagged.");
  }
  if (BackendsDiffer(before, after)) {
    warnings.emplace_back(
        "The backends differ, so time in the kernel counts for the function that entered it.");
  }
  if (const double load = HighestLoad(before, after);
      !diff.is_noise_measured && load > kLeastLoad) {
    warnings.push_back(fmt::format(
        "Other programs kept up to {:.0f}% of the spare CPUs busy, which the noise allows for.",
        100 * load));
  }
  for (const auto& [name, side] : {std::pair("BEFORE", before), std::pair("AFTER", after)}) {
    const Lacks lacks(side);
    if (lacks.lost_ns == 0) continue;
    warnings.push_back(
        fmt::format("{} lost {} of its samples, which are in no row.", name,
                    FormatShare(lacks.lost_ns, std::max(lacks.whole_weight, lacks.lost_ns))));
  }
  if (const double more_ns = UnsampledDifference(Lacks(before), Lacks(after)); more_ns != 0) {
    warnings.push_back(fmt::format(
        "{} used {} more CPU time that was not sampled. The fallback misses brief and static "
        "programs, which BPF sees.",
        more_ns > 0 ? "AFTER" : "BEFORE", FormatDuration(std::llround(std::abs(more_ns)))));
  }
  if (diff.confirmed_change == 0 && diff.elapsed.judgement.verdict != Verdict::kNoise &&
      before[0].info.mode == Mode::kCpu && diff.measure.is_time()) {
    warnings.emplace_back(
        "The elapsed time changed, and only CPU time is judged. If the program waits, compare it "
        "with --mode wall.");
  }
  for (const DiffRow& row : diff.functions) {
    if (row.code.name != "[no symbol]" || row.before.self == 0 || row.after.self == 0) continue;
    warnings.push_back(fmt::format(
        "The builds of {} differ, so all of its code without symbols is one row.", row.place));
  }
  return warnings;
}

}  // namespace isoprof
