#include "profile/diff/pace.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <numeric>

namespace isoprof {
namespace {

using Runs = std::span<const MeasuredRun>;

// Up to a sixth slower, it is the clock's own drift, which the noise allows for.
constexpr int kStepsOfDrift = 2;
// Programs lose more than plain arithmetic does, since they also share the core's caches.
constexpr double kPowerOfPace = 1.25;
constexpr double kMostSlowdown = 2.2;

double Slowdown(int pace, int usual) {
  if (usual == 0 || pace - usual <= kStepsOfDrift) return 1;
  return std::min(std::exp2(kPowerOfPace * (pace - usual) / kPaceStepsOfDoubling), kMostSlowdown);
}

int64_t Divided(int64_t time_ns, double by) {
  return std::llround(static_cast<double>(time_ns) / by);
}

MeasuredRun AtPace(const MeasuredRun& run, int pace) {
  MeasuredRun steady = run;
  // A wait is no shorter on a faster core.
  const double slowdown = run.info.mode == Mode::kCpu ? Slowdown(run.usual_pace, pace) : 1;
  steady.tree = std::move(steady.steady_tree);
  for (auto& [name, time_ns] : steady.groups)
    time_ns = Divided(steady.steady_groups[name], slowdown);
  steady.whole_weight -= run.totals.weight;
  for (CallNode& node : steady.tree) {
    node.cost.self = Divided(node.cost.self, slowdown);
    node.cost.total = Divided(node.cost.total, slowdown);
    steady.whole_weight += node.cost.self;
  }
  return steady;
}

// The sum of the squares of the runs' deviations, as logarithms.
double Scatter(Runs side) {
  double sum = 0;
  double squares = 0;
  for (const MeasuredRun& run : side) {
    const double value = std::log1p(static_cast<double>(run.whole_weight));
    sum += value;
    squares += value * value;
  }
  return squares - sum * sum / static_cast<double>(side.size());
}

}  // namespace

Status MeasurePace(const Profile& profile, const KeyOfFrame& key_of, MeasuredRun& run) {
  std::array<uint64_t, 256> counts{};
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) { ++counts[sample.pace]; }}));
  counts[0] = 0;
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  if (counts.back() == 0) return {};
  // The fastest fifth of the samples have it, or a better one.
  run.usual_pace =
      static_cast<int>(std::ranges::upper_bound(counts, counts.back() / 5) - counts.begin());
  const auto weight_of = [&](const Sample& sample) { return SteadyWeight(sample, run); };
  ISOPROF_ASSIGN(run.steady_tree, BuildCallTree(profile, key_of, Recursion::kFolded, weight_of));
  return {};
}

int64_t SteadyWeight(const Sample& sample, const MeasuredRun& run) {
  return Divided(sample.weight, Slowdown(sample.pace, run.usual_pace));
}

std::optional<SteadyRuns> AtSteadyPace(Runs before, Runs after) {
  int best = INT_MAX;
  for (const Runs side : {before, after}) {
    for (const MeasuredRun& run : side) best = std::min(best, run.usual_pace);
  }
  if (best == 0) return std::nullopt;
  SteadyRuns steady;
  for (const MeasuredRun& run : before) steady.before.push_back(AtPace(run, best));
  for (const MeasuredRun& run : after) steady.after.push_back(AtPace(run, best));
  return steady;
}

bool ExplainsNoise(const SteadyRuns& steady, Runs before, Runs after) {
  constexpr size_t kFewestRuns = 3;
  return std::min(before.size(), after.size()) >= kFewestRuns &&
         2 * (Scatter(steady.before) + Scatter(steady.after)) < Scatter(before) + Scatter(after);
}

}  // namespace isoprof
