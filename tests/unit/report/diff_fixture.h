// Compares made-up runs.
#pragma once

#include <gmock/gmock.h>

#include "base/text.h"
#include "report/comparison.h"
#include "tests/support/profile_builder.h"

namespace isoprof {

class DiffTest : public ::testing::Test {
 protected:
  // Milliseconds of own time, by the calls under main, as in "parse;lex".
  using Times = std::map<std::string, int>;
  using Names = std::vector<std::string>;

  static void AddTime(ProfileBuilder& run, StackId stack, int milliseconds, IsolateId isolate = 0) {
    const int64_t period_ns = 1'000'000'000 / run.info.rate_hz;
    const Sample sample{1, period_ns, stack, run.MainThread(), isolate};
    run.Add([=](RecordSink& sink) {
      for (int64_t ns = 0; ns < milliseconds * int64_t{1'000'000}; ns += period_ns) {
        sink.OnSample(sample);
      }
    });
  }
  static void AddTimes(ProfileBuilder& run, const Times& times, IsolateId isolate = 0) {
    for (const auto& [path, ms] : times) {
      Names calls{"main"};
      for (const std::string_view name : Split(path, ";")) calls.emplace_back(name);
      AddTime(run, run.AddStack(calls), ms, isolate);
    }
  }
  static void AddCode(ProfileBuilder& run, Location location, Frame frame, int milliseconds) {
    AddTime(run, run.AddStack(0, run.AddLocation(location, {frame})), milliseconds);
  }
  static Times Many(int count, int milliseconds, const std::string& prefix = "f") {
    Times times;
    for (int at = 0; at < count; ++at) times[prefix + std::to_string(at)] = milliseconds;
    return times;
  }
  static Times Joined(std::initializer_list<Times> parts) {
    Times times;
    for (const Times& part : parts) times.insert(part.begin(), part.end());
    return times;
  }

  static MeasuredRun Measure(const ProfileBuilder& run, const char* path) {
    return *MeasureRun(*Profile::Load(run), path, GroupBy::kIsolate);
  }
  // Adds one more run to a side.
  static void AddRun(std::vector<MeasuredRun>& side, const Times& times, int64_t start_s = 0) {
    ProfileBuilder run;
    run.info.start_unix_ns = start_s * 1'000'000'000;
    AddTimes(run, times);
    side.push_back(Measure(run, "run.isoprof"));
  }

  const ProfileDiff& CompareSides() {
    const Result<ProfileDiff> diff = CompareRuns(before_runs_, after_runs_, {request_.drift});
    if (!diff.ok()) throw std::runtime_error(diff.error().message);
    return diff_ = *diff;
  }
  const ProfileDiff& Compare(const Times& before = {}, const Times& after = {}) {
    AddTimes(before_, before);
    AddTimes(after_, after);
    before_runs_ = {Measure(before_, "old.isoprof")};
    after_runs_ = {Measure(after_, "new.isoprof")};
    return CompareSides();
  }
  Comparison Compared() {
    result_ = Conclude(diff_, request_.fail_above);
    return {request_, before_runs_, after_runs_, diff_, result_};
  }

  static Names Flagged(const std::vector<DiffRow>& rows) {
    Names flagged;
    for (const DiffRow& row : rows) {
      if (row.judgement.verdict == Verdict::kNoise) continue;
      flagged.push_back(row.label + " " + std::string(VerdictName(row.judgement.verdict)));
    }
    return flagged;
  }
  Names Causes() const {
    Names names;
    for (const DiffCause& cause : diff_.causes) names.push_back(diff_.functions[cause.row].label);
    return names;
  }

  ProfileBuilder before_;
  ProfileBuilder after_;
  std::vector<MeasuredRun> before_runs_;
  std::vector<MeasuredRun> after_runs_;
  DiffRequest request_;
  ProfileDiff diff_;
  DiffResult result_;
};

}  // namespace isoprof
