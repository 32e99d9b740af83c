#include "cli/commands/compare_command.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands/command_runner.h"
#include "cli/shared/messages.h"
#include "compat/clock.h"
#include "compat/output_file.h"
#include "profile/diff/stopping.h"

namespace isoprof {
namespace {

constexpr int64_t kDefaultMaxTime = 60 * kSecond;

struct Side {
  const char* role;
  const std::string& command;
  std::vector<MeasuredRun> runs;
  std::vector<std::string> files;
  int64_t whole_weight = 0;  // of all its runs
};

// The recording's path means nothing to the user.
Error InRunOf(const Side& side, Error error) {
  const std::string path = Printable(side.files.back());
  if (const size_t at = error.message.find(path); at != std::string::npos)
    error.message.replace(at, path.size(), side.role);
  return error;
}

class Contest {
 public:
  Contest(const CompareArguments& arguments, CommandRunner& runner)
      : arguments_(arguments), runner_(runner) {}

  Result<int> Run() {
    for (size_t run = 1; run <= arguments_.warmup; ++run) {
      ShowLiveLine(fmt::format("isoprof: warming up, run {} of {}", run, arguments_.warmup));
      for (const Side* side : {&before_, &after_}) {
        ISOPROF_TRY(Prepare());
        ISOPROF_TRY(runner_.Run(side->role, side->command));
      }
    }
    start_ns_ = MonotonicNow();
    do {
      // Each side goes first as often, so that neither always finds the other's caches.
      const bool is_swapped = runs() % 2 == 1;
      ISOPROF_TRY(Measure(is_swapped ? after_ : before_));
      ISOPROF_TRY(Measure(is_swapped ? before_ : after_));
      if (arguments_.runs || !IsTimeToLook(runs())) continue;
      ISOPROF_ASSIGN(const ProfileDiff diff, Compare(kFalseAlarmOfLook));
      if (IsClear(diff, arguments_.fail_above)) return Show(diff);
    } while (HasRoomForPair());
    ISOPROF_ASSIGN(const ProfileDiff diff, Compare(kFalseAlarm));
    return Show(diff);
  }

 private:
  size_t runs() const { return std::min(before_.runs.size(), after_.runs.size()); }

  Status Prepare() {
    return arguments_.prepare.empty() ? Status() : runner_.Run("--prepare", arguments_.prepare);
  }

  Status Measure(Side& side) {
    ShowProgress();
    ISOPROF_TRY(Prepare());
    ISOPROF_ASSIGN(side.files.emplace_back(), runner_.Record(side.role, side.command));
    ISOPROF_TRY(WithFileRightsOf(runner_.caller(), [&]() -> Status {
      Result<MeasuredRun> run = LoadRun(side.files.back(), arguments_);
      if (!run.ok()) return InRunOf(side, run.error());
      side.runs.push_back(std::move(*run));
      return arguments_.page.empty() ? RemoveFile(side.files.back()) : Status();
    }));
    MeasuredRun& run = side.runs.back();
    run.path = run.is_cut ? fmt::format("A run of {}", side.role) : "";
    run.info.command = side.command;
    side.whole_weight += run.whole_weight;
    return {};
  }

  void ShowProgress() const {
    std::string line = fmt::format("isoprof: run {}", runs() + 1);
    if (arguments_.runs) line += fmt::format(" of {}", *arguments_.runs);
    line += ", " + FormatDuration(MonotonicNow() - start_ns_);
    if (max_time_ns_) line += " of " + FormatDuration(*max_time_ns_);
    const auto mean = [](const Side& side) {
      return FormatDuration(side.whole_weight / static_cast<int64_t>(side.runs.size()));
    };
    if (runs() > 0) line += fmt::format("; so far {} to {}", mean(before_), mean(after_));
    ShowLiveLine(line);
  }

  bool HasRoomForPair() const {
    if (runs() >= arguments_.runs.value_or(kMostRunsOfSide)) return false;
    const int64_t spent_ns = MonotonicNow() - start_ns_;
    return !max_time_ns_ || spent_ns + spent_ns / static_cast<int64_t>(runs()) <= *max_time_ns_;
  }

  Result<ProfileDiff> Compare(double false_alarm) const {
    return CompareRuns(before_.runs, after_.runs, {arguments_.drift, false_alarm, runs() > 1});
  }

  Result<int> Show(const ProfileDiff& diff) const {
    ShowLiveLine("");
    DiffResult result = Conclude(diff, arguments_.fail_above);
    if (result.wants_more_runs) {
      result.advice = arguments_.runs
                          ? "More --runs, or a quieter machine, would narrow that"
                          : "A longer --max-time, or a quieter machine, would narrow that";
    }
    int exit_code = 0;
    ISOPROF_TRY(WithFileRightsOf(runner_.caller(), [&] {
      exit_code =
          ShowComparison(arguments_, {arguments_, before_.runs, after_.runs, diff, result},
                         before_.files[diff.typical_before], after_.files[diff.typical_after]);
      return Status();
    }));
    return exit_code;
  }

  const CompareArguments& arguments_;
  CommandRunner& runner_;
  // --runs takes the place of the default.
  const std::optional<int64_t> max_time_ns_ =
      arguments_.runs ? arguments_.max_time_ns : arguments_.max_time_ns.value_or(kDefaultMaxTime);
  Side before_{"BEFORE", arguments_.before};
  Side after_{"AFTER", arguments_.after};
  int64_t start_ns_ = 0;
};

// A minute's runs must not end in a page that cannot be written.
Status CheckPage(const CompareArguments& arguments, const CommandRunner& runner) {
  if (arguments.page.empty()) return {};
  return WithFileRightsOf(runner.caller(), [&]() -> Status {
    ISOPROF_TRY(OutputFile::Create(arguments.page));
    return {};
  });
}

}  // namespace

int RunCompare(const CompareArguments& arguments) {
  const Result<std::unique_ptr<CommandRunner>> runner = CommandRunner::Create(arguments);
  if (!runner.ok()) return Fail(runner.error(), kExitFailure);
  if (const Status page = CheckPage(arguments, **runner); !page.ok())
    return Fail(page.error(), kExitFailure);
  const Result<int> exit_code = Contest(arguments, **runner).Run();
  if (exit_code.ok()) return *exit_code;
  const int signal = (*runner)->stop_signal();
  return Fail(exit_code.error(), signal != 0 ? 128 + signal : kExitFailure);
}

}  // namespace isoprof
