#include "cli/arguments/diff_options.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cli/arguments/values.h"
#include "export/export.h"

namespace isoprof {
namespace {

Result<GroupBy> DiffGroupByValue(std::string_view text) {
  ISOPROF_ASSIGN(const GroupBy by, GroupByValue(text));
  if (by == GroupBy::kLine) return Error{"lines move from build to build; compare by function"};
  return by;
}

Result<std::string> DiffPageValue(std::string_view path) {
  const Result<Format> format = FormatOfPath(path);
  if (format.ok() && *format == Format::kHtml) return std::string(path);
  return Error{"'" + Printable(path) +
               "' does not end in .html; for text or JSON, redirect the output"};
}

}  // namespace

const char* const kDiffUsage = R"(isoprof diff BEFORE AFTER [OPTIONS]
       isoprof diff --before FILE... --after FILE... [OPTIONS]

All are recordings of the same work. With several a side, the noise is measured.)";

const char* const kDiffExamples = R"(Examples:
  isoprof diff old.isoprof new.isoprof
  isoprof diff --before old-*.isoprof --after new-*.isoprof
  isoprof diff old.isoprof new.isoprof --by thread --from 2s
  isoprof diff old.isoprof new.isoprof -o diff.html
  isoprof diff old.isoprof new.isoprof --fail-above 5% --json

The exit code is 3 if --fail-above is exceeded; 1 if isoprof failed, or if
--fail-above meets a cut file or losses that matter; 2 if isoprof was misused.)";

const char* const kCompareUsage = R"(isoprof compare [OPTIONS] 'BEFORE' 'AFTER'

Both are commands for sh. They run in turns, with no input and their output
discarded, until the answer is clear.)";

const char* const kCompareExamples = R"(Examples:
  sudo isoprof compare './app-old input' './app input'
  isoprof compare --fail-above 5% --warmup 1 'node old.js' 'node new.js'
  isoprof compare --runs 10 --prepare 'rm -rf out' 'make -j2' 'make -j2 LTO=1'

The exit codes are those of diff. A command that fails ends the comparison with 1.)";

std::vector<ValueOption> CompareValueOptions(CompareArguments& compare) {
  return {
      {"--runs", "N", "Run each command exactly this often, and do not stop early",
       Into(compare.runs, RunsValue)},
      {"--max-time", "TIME",
       "Start no pair of runs that would end after this (default 60s, and none with --runs)",
       Into(compare.max_time_ns, PeriodValue)},
      {"--warmup", "N", "First run each command this often, unrecorded (default 0)",
       Into(compare.warmup, WarmupValue)},
      {"--prepare", "COMMAND", "Run this before every run, unrecorded",
       [&compare](const std::string& text) -> Status {
         if (!compare.prepare.empty()) return Error{"it is given twice; join the commands with &&"};
         compare.prepare = text;
         return {};
       }},
      {"-F,--rate", "HZ", "Samples a second (default 1000)",
       Into(compare.sampling.rate_hz, RateValue)},
      {"--backend", "NAME", "auto (default), bpf or fallback",
       Into(compare.sampling.backend, BackendValue)},
      {"--mode", "MODE", "cpu (default), or wall to count time spent waiting too",
       Into(compare.sampling.mode, ModeValue)},
  };
}

Status CheckSides(const DiffArguments& diff) {
  if (diff.before.empty() || diff.after.empty())
    return Error{"diff needs two recordings, BEFORE and AFTER, or both --before and --after"};
  for (std::vector<std::string> side : {diff.before, diff.after}) {
    if (side.size() > kMostRunsOfSide)
      return Error{"a side may have at most " + FormatCount(kMostRunsOfSide) + " recordings"};
    std::ranges::sort(side);
    if (const auto twice = std::ranges::adjacent_find(side); twice != side.end())
      return Error{Printable(*twice) + " is given twice, which would hide the noise"};
  }
  return {};
}

std::vector<ValueOption> DiffValueOptions(ComparingArguments& diff) {
  return {
      {"--by", "WHAT",
       "function, isolate, thread, vm-tag or user-tag (default: functions, and isolates if there "
       "are any)",
       Into(diff.by, DiffGroupByValue)},
      {"-n,--limit", "N",
       "Show the first N rows; 0 shows all (default: every change and 10 rows of noise, and all in "
       "JSON)",
       Into(diff.limit, LimitValue)},
      {"-o,--output", "FILE", "Also write a differential flame graph, to a file that ends in .html",
       Into(diff.page, DiffPageValue)},
      {"--fail-above", "PERCENT",
       "Exit with 3 if the changes beyond noise make the run slower by more than this, as in 5%",
       Into(diff.fail_above, ParsePercent)},
      {"--drift", "PERCENT",
       "How far the times of two runs of one loop may differ on this machine (default 10%). One "
       "pair "
       "is judged by it; several runs a side measure the noise",
       Into(diff.drift, ParsePercent)},
  };
}

}  // namespace isoprof
