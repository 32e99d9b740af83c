#include "cli/arguments/diff_options.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cli/values/values.h"
#include "export/export.h"

namespace isoprof {
namespace {

Result<GroupBy> DiffGroupByValue(std::string_view text) {
  ISOPROF_ASSIGN(const GroupBy by, GroupByValue(text));
  if (by == GroupBy::kWaker)
    return Error{"wakers are not compared; use `isoprof report --by waker`"};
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
  if (std::max(diff.before.size(), diff.after.size()) > kMostRunsOfSide)
    return Error{"a side may have at most " + FormatCount(kMostRunsOfSide) + " recordings"};
  return {};
}

std::vector<ValueOption> DiffValueOptions(ComparingArguments& diff) {
  return {
      {"--by", "WHAT",
       "function, module, isolate, thread, process, title, cgroup, state, vm-tag, user-tag or span "
       "(default: "
       "functions, and isolates and spans if there are any)",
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
       "pair is judged by it; several runs a side measure the noise",
       Into(diff.drift, ParsePercent)},
  };
}

}  // namespace isoprof
