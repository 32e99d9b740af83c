#include "cli/commands/diff_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/text.h"
#include "cli/commands/load_profile.h"
#include "cli/shared/messages.h"
#include "compat/output_file.h"
#include "compat/terminal.h"
#include "export/page/html.h"

namespace isoprof {
namespace {

Status SaveDiffPage(const Comparison& comparison, const std::string& before_file,
                    const std::string& after_file, const std::string& path) {
  ISOPROF_ASSIGN(const auto before, LoadedProfile::Load(before_file, comparison.request.filter));
  ISOPROF_ASSIGN(const auto after, LoadedProfile::Load(after_file, comparison.request.filter));
  ISOPROF_ASSIGN(const auto output, OutputFile::Create(path));
  ISOPROF_TRY(WriteDiffPage(before->profile(), after->profile(), comparison, output->file()));
  ISOPROF_TRY(output->Commit());
  Say(fmt::format("wrote {}: {}", Printable(path), HowToOpen(Format::kHtml, path)));
  return {};
}

const MeasuredRun* FindRun(std::span<const MeasuredRun> runs, const MeasuredRun& run) {
  const auto same = std::ranges::find_if(runs, [&](const MeasuredRun& other) {
    return other.info.start_unix_ns == run.info.start_unix_ns &&
           other.whole_weight == run.whole_weight;
  });
  return same == runs.end() ? nullptr : &*same;
}

Result<std::vector<MeasuredRun>> LoadSide(const std::vector<std::string>& paths, const char* side,
                                          const DiffRequest& request) {
  std::vector<MeasuredRun> runs;
  for (const std::string& path : paths) {
    ISOPROF_ASSIGN(MeasuredRun run, LoadRun(path, request));
    if (run.totals.weight == 0) {
      return Error{fmt::format("cannot compare: {} has no samples in {}; {}", side, Printable(path),
                               run.is_cut ? "it is cut off or damaged" : "record for longer")};
    }
    // To count it twice would hide the noise.
    if (const MeasuredRun* same = run.is_cut ? nullptr : FindRun(runs, run)) {
      Say(fmt::format("{} is the same run as {}, and counts once", Printable(path),
                      Printable(same->path)));
    } else {
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

Result<int> LoadAndShow(const DiffArguments& arguments) {
  ISOPROF_ASSIGN(const auto before, LoadSide(arguments.before, "BEFORE", arguments));
  ISOPROF_ASSIGN(const auto after, LoadSide(arguments.after, "AFTER", arguments));
  for (const MeasuredRun& run : after) {
    if (before.size() + after.size() > 2 && FindRun(before, run))
      Say(Printable(run.path) + " is on both sides, which makes them seem more alike");
  }
  ISOPROF_ASSIGN(const auto diff, CompareRuns(before, after, {arguments.drift}));
  return ShowComparison(arguments,
                        {arguments, before, after, diff, Conclude(diff, arguments.fail_above)},
                        before[diff.typical_before].path, after[diff.typical_after].path);
}

}  // namespace

Result<MeasuredRun> LoadRun(const std::string& path, const DiffRequest& request) {
  const Result<std::unique_ptr<LoadedProfile>> loaded = LoadedProfile::Load(path, request.filter);
  if (loaded.ok()) {
    return MeasureRun((*loaded)->profile(), path, request.by.value_or(GroupBy::kIsolate));
  }
  if (loaded.error().message.find(Printable(path)) != std::string::npos) return loaded.error();
  return Error{Printable(path) + ": " + loaded.error().message};
}

int ShowComparison(const ComparingArguments& arguments, const Comparison& comparison,
                   const std::string& before_file, const std::string& after_file) {
  const std::string text =
      arguments.json ? DiffJson(comparison) : DiffText(comparison, TerminalColumns(stdout));
  if (!arguments.page.empty()) {
    const Status saved = SaveDiffPage(comparison, before_file, after_file, arguments.page);
    if (!saved.ok()) return Fail(saved.error(), kExitFailure);
  }
  if (const int code = PrintResult(text); code != 0) return code;
  if (comparison.result.gate == Gate::kPasses) return 0;
  if (comparison.result.gate == Gate::kUntrusted)
    return Fail({"--fail-above cannot pass: " + comparison.result.text}, kExitFailure);
  const auto name = [](std::span<const MeasuredRun> side, const char* otherwise) {
    return side.size() == 1 && !side[0].path.empty() ? Printable(side[0].path) : otherwise;
  };
  return Fail({fmt::format(
                  "{} {} {:.1f}% {} than {}, which is more than --fail-above {:g}%",
                  name(comparison.after, "AFTER"), comparison.diff.measure.is_time() ? "is" : "has",
                  100 * comparison.diff.confirmed_change, comparison.diff.WordFor(Verdict::kSlower),
                  name(comparison.before, "BEFORE"), 100 * *arguments.fail_above)},
              kExitSlower);
}

int RunDiff(const DiffArguments& arguments) {
  const Result<int> exit_code = LoadAndShow(arguments);
  return exit_code.ok() ? *exit_code : Fail(exit_code.error(), kExitFailure);
}

}  // namespace isoprof
