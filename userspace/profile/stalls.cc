#include "profile/stalls.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "base/units.h"
#include "profile/bounds.h"
#include "profile/callbacks.h"
#include "profile/function_times.h"
#include "profile/libraries.h"

namespace isoprof {
namespace {

// A wider gap between two samples is time off the CPU: a wait for the next event, or for the CPU.
constexpr double kWidestGapInPeriods = 2.5;
// BPF tells which. Without that, or where the thread has slept, a short gap is still taken for a
// preemption if a collection or a rare function lies around it, and the run has had its share of
// CPU.
constexpr int64_t kLongestPreemptionNs = 50 * kMillisecond;
constexpr int64_t kMostRivalsForCpu = 3;
// A library that is blocked for longer, with no function of the program's under way, waits for
// work.
constexpr int64_t kLongestWaitOfLibraryNs = 20 * kMillisecond;
// A function is rare if its thread entered it this seldom. That is sure to mean something only if
// the thread was seen to leave its callbacks this often.
constexpr uint32_t kMostRareVisits = 3;
constexpr size_t kLeastBreaks = 20;
// Were runs broken by chance, one would exceed ln(runs) + 7 times their mean once in 1,100 times.
constexpr double kOutstandingMeans = 7;
constexpr size_t kLeastRunsForMean = 8;

// A sample, as the time that it covers.
struct Step {
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  StackId stack = 0;
  FunctionId callback = kNoCallback;
  IsolateId isolate = 0;
  ThreadState state = ThreadState::kRunning;
  uint8_t sleeps = 0;
  bool is_collecting = false;

  int64_t length_ns() const { return end_ns - begin_ns; }
};

struct StepRun {
  std::span<const Step> steps;
  ThreadId thread = 0;
  bool is_crowded = false;  // another run of its callback is right beside it
  bool has_gaps = false;
  bool may_be_several = false;
  bool is_saturation = false;

  int64_t length_ns() const { return steps.back().end_ns - steps.front().begin_ns; }
  FunctionId callback() const { return steps.front().callback; }
  int64_t TimeIn(ThreadState state) const {
    int64_t time_ns = 0;
    for (const Step& step : steps) time_ns += step.state == state ? step.length_ns() : 0;
    return time_ns;
  }
};

// A thread that was blocked and then waited for a CPU has both samples at the moment when it ran.
void PutInOrder(std::vector<Step>& steps) {
  std::ranges::stable_sort(steps, {}, &Step::end_ns);
  for (size_t at = steps.size(); at-- > 1;) {
    Step& earlier = steps[at - 1];
    if (earlier.state == ThreadState::kRunning || earlier.end_ns <= steps[at].begin_ns) continue;
    earlier.begin_ns -= earlier.end_ns - steps[at].begin_ns;
    earlier.end_ns = steps[at].begin_ns;
  }
}

StackTimes TimesOfSteps(std::span<const Step> steps) {
  StackTimes times;
  for (const Step& step : steps) times[step.stack] += step.length_ns();
  return times;
}

// Cuts the samples of one thread into runs.
class RunCutter {
 public:
  RunCutter(const Profile& profile, std::span<const Step> steps)
      : tables_(profile.tables()),
        steps_(steps),
        whole_ns_(profile.info().end_ns - profile.info().start_ns),
        widest_gap_ns_(static_cast<int64_t>((kWidestGapInPeriods - 1) *
                                            static_cast<double>(PeriodOf(profile.info())))) {
    CountVisits();
  }

  std::vector<StepRun> Cut(ThreadId thread) const {
    std::vector<StepRun> runs;
    for (size_t first = 0, last = 1; first < steps_.size(); first = last++) {
      const FunctionId callback = steps_[first].callback;
      if (callback == kNoCallback || callback == kAnyCallback) continue;
      StepRun run{.thread = thread};
      for (int64_t sampled_ns = steps_[first].length_ns();
           last < steps_.size() && Continues(steps_[first], last);
           sampled_ns += steps_[last++].length_ns()) {
        const bool has_not_slept =
            steps_[last].sleeps != 0 && steps_[last].sleeps == steps_[last - 1].sleeps;
        if (has_not_slept || GapBefore(last) <= widest_gap_ns_) continue;
        const int64_t unsampled_ns = steps_[last - 1].end_ns - steps_[first].begin_ns - sampled_ns;
        if (unsampled_ns / kMostRivalsForCpu > sampled_ns || !MayBePreemption(last)) break;
        run.has_gaps = true;
      }
      run.steps = steps_.subspan(first, last - first);
      if (!IsLifeOfSleeper(run)) runs.push_back(run);
    }
    MarkDoubts(runs);
    return runs;
  }

 private:
  struct Visits {
    uint32_t count = 0;
    size_t last = 0;  // the stretch in which it was last seen, from 1
  };

  bool Continues(const Step& first, size_t at) const {
    const Step& step = steps_[at];
    return step.isolate == first.isolate &&
           (step.callback == first.callback || step.callback == kAnyCallback);
  }

  int64_t GapBefore(size_t at) const { return steps_[at].begin_ns - steps_[at - 1].end_ns; }

  // A thread's own main function, which mostly waits, is no callback.
  bool IsLifeOfSleeper(const StepRun& run) const {
    const int64_t life_ns = steps_.back().end_ns - steps_.front().begin_ns;
    return run.length_ns() > life_ns - life_ns / 10 &&
           run.TimeIn(ThreadState::kBlocked) > run.length_ns() / 2;
  }

  bool MayBePreemption(size_t at) const {
    if (GapBefore(at) > kLongestPreemptionNs) return false;
    if (steps_[at - 1].is_collecting || steps_[at].is_collecting) return true;
    if (steps_[at].sleeps != 0 && stretches_ < kLeastBreaks) return false;
    const std::vector<FunctionId> before = FunctionsOf(tables_, steps_[at - 1].stack);
    const std::vector<FunctionId> after = FunctionsOf(tables_, steps_[at].stack);
    return std::any_of(before.begin(), std::ranges::mismatch(before, after).in1,
                       [&](FunctionId function) { return IsRare(function); });
  }

  // A visit lasts as long as the samples keep to one callback, whatever the gaps between them.
  void CountVisits() {
    std::map<StackId, size_t> seen;  // the stretch in which each was last seen
    for (size_t at = 0, first = 0; at < steps_.size(); ++at) {
      if (at == 0 || !Continues(steps_[first], at)) {
        first = at;
        ++stretches_;
      }
      for (StackId stack = steps_[at].stack;
           stack != 0 && std::exchange(seen[stack], stretches_) != stretches_;
           stack = tables_.stacks[stack].caller) {
        for (const ProfileFrame& frame : tables_.locations[tables_.stacks[stack].location].frames) {
          Visits& visits = visits_[frame.function];
          visits.count += std::exchange(visits.last, stretches_) != stretches_;
        }
      }
    }
  }

  bool IsRare(FunctionId function) const {
    return IsScript(tables_.functions[function].kind) &&
           visits_.at(function).count <= kMostRareVisits;
  }

  bool IsMostlyRare(const StepRun& run) const {
    if (run.steps.size() <= 2) return false;
    return std::ranges::any_of(FunctionTimes(tables_, TimesOfSteps(run.steps)), [&](const auto& f) {
      return IsRare(f.first) && 2 * f.second.total >= run.length_ns();
    });
  }

  void MarkDoubts(std::vector<StepRun>& runs) const {
    std::map<FunctionId, std::vector<StepRun*>> by_callback;
    for (StepRun& run : runs) by_callback[run.callback()].push_back(&run);
    const bool has_many_breaks = stretches_ >= kLeastBreaks;
    for (const auto& [callback, peers] : by_callback) {
      int64_t sum_ns = 0;
      for (size_t at = 0; at < peers.size(); ++at) {
        sum_ns += peers[at]->length_ns();
        if (at > 0 && peers[at]->steps.front().begin_ns - peers[at - 1]->steps.back().end_ns <=
                          2 * widest_gap_ns_) {
          peers[at]->is_crowded = peers[at - 1]->is_crowded = true;
        }
      }
      const auto count = static_cast<double>(peers.size());
      const bool has_many_runs = peers.size() >= kLeastRunsForMean;
      // A thread that is nearly always in the callback may have had no moment between two calls.
      const bool is_busy = sum_ns > whole_ns_ - whole_ns_ / 4;
      bool has_odd_run = false;
      for (StepRun* run : peers) {
        const double others_ns = static_cast<double>(sum_ns - run->length_ns()) / count;
        const bool is_long = has_many_runs && static_cast<double>(run->length_ns()) >
                                                  (std::log(count) + kOutstandingMeans) * others_ns;
        const bool is_odd = is_long || (has_many_breaks && IsMostlyRare(*run));
        has_odd_run |= is_odd && static_cast<double>(run->length_ns()) > others_ns;
        run->may_be_several = ((run->is_crowded || is_busy) && run->steps.size() > 1 && !is_odd) ||
                              (run->has_gaps && !has_many_breaks);
      }
      for (StepRun* run : peers)
        run->is_saturation =
            run->may_be_several && has_many_runs && !has_odd_run && sum_ns > whole_ns_ / 2;
    }
  }

  const ProfileTables& tables_;
  const std::span<const Step> steps_;
  const int64_t whole_ns_;
  const int64_t widest_gap_ns_;
  std::map<FunctionId, Visits> visits_;
  size_t stretches_ = 0;
};

Stall StallOf(const Profile& profile, const StepRun& run) {
  const ProfileTables& tables = profile.tables();
  Stall stall{.callback = NameOfFunction(tables, run.callback()),
              .thread = run.thread,
              .isolate = run.steps.front().isolate,
              .begin_ns = run.steps.front().begin_ns,
              .end_ns = run.steps.back().end_ns,
              .cpu_ns = run.TimeIn(ThreadState::kRunning),
              .samples = run.steps.size(),
              .may_be_several = run.may_be_several,
              .is_saturation = run.is_saturation};
  // Stacks that differ only in their lines are one.
  std::map<std::vector<FunctionId>, int64_t> paths;
  for (const auto& [stack, time_ns] : TimesOfSteps(run.steps))
    paths[FunctionsOf(tables, stack)] += time_ns;
  const auto heaviest =
      std::ranges::max_element(paths, {}, [](const auto& path) { return path.second; });
  for (const FunctionId function : heaviest->first)
    stall.heaviest.push_back(NameOfFunction(tables, function));
  stall.heaviest_ns = heaviest->second;
  return stall;
}

}  // namespace

Result<std::vector<Stall>> FindStalls(const Profile& profile, size_t count) {
  const ProfileTables& tables = profile.tables();
  const std::vector<FunctionId> callbacks = CallbacksOf(tables);
  std::map<ThreadId, std::vector<Step>> threads;
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    // A tick stands for the time around it, and any other sample for the time before it.
    const int64_t end_ns =
        sample.time_ns + (IsTick(profile.info(), sample) ? (sample.weight + 1) / 2 : 0);
    const FunctionId callback = callbacks[sample.stack];
    const bool awaits_work =
        sample.state == ThreadState::kBlocked && sample.weight > kLongestWaitOfLibraryNs &&
        (callback == kAnyCallback || IsLibrary(NameOfFunction(tables, callback)));
    const bool is_idle = awaits_work || ActivityOf(tables, sample) == Activity::kIdle;
    threads[sample.thread].push_back(
        {end_ns - sample.weight, end_ns, sample.stack, is_idle ? kNoCallback : callback,
         sample.isolate, sample.state, sample.sleeps, tables.strings[sample.vm_tag] == kGcTag});
  }}));
  std::vector<StepRun> runs;
  for (auto& [thread, steps] : threads) {
    PutInOrder(steps);
    std::ranges::copy(RunCutter(profile, steps).Cut(thread), std::back_inserter(runs));
  }
  std::ranges::stable_sort(runs, std::greater(), &StepRun::length_ns);
  KeepFirst(runs, count);
  std::vector<Stall> stalls;
  for (const StepRun& run : runs) stalls.push_back(StallOf(profile, run));
  return stalls;
}

}  // namespace isoprof
