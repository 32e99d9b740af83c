#include "cli/top/sheet.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "profile/pattern.h"
#include "profile/stack_view.h"
#include "report/tree_text.h"

namespace isoprof {
namespace {

template <typename T>
std::string ShareText(T part, T whole) {
  return FormatShare(static_cast<double>(part), static_cast<double>(std::max<T>(whole, 1)));
}

std::string KeyOf(const CodeName& code) {
  return fmt::format("{}\n{}\n{}\n{}\n{}:{}", code.function, code.signature, code.module, code.file,
                     code.line, code.column);
}

int64_t LengthOf(const Profile& profile) {
  return std::max<int64_t>(profile.info().end_ns - profile.info().start_ns, 1);
}

// As top(1) has it: one core, or in wall mode one thread, is 100%. Other weights are given for a
// second.
std::string LoadText(const Profile& profile, int64_t weight) {
  const double load = static_cast<double>(weight) / static_cast<double>(LengthOf(profile));
  const Measure& measure = profile.info().measure;
  if (measure.is_time()) return fmt::format("{:.1f}%", 100 * load);
  return measure.Format(std::llround(std::min(load * kSecond, 1e18))) + "/s";
}

std::vector<std::string> HeadingOf(const Profile& profile) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  const bool is_wall = info.mode == Mode::kWall;
  std::string figures =
      fmt::format("last {}: {} {}, {} samples, {} lost", FormatDuration(LengthOf(profile)),
                  LoadText(profile, WholeTime(profile)),
                  is_wall                  ? "of a thread's time"
                  : info.measure.is_time() ? "CPU"
                                           : "of " + info.measure.event,
                  FormatCount(totals.samples), FormatCount(totals.lost));
  if (totals.samples != 0) {
    figures += fmt::format(", {} whole, {} of frames named",
                           ShareText(totals.samples - totals.truncated, totals.samples),
                           ShareText(totals.frames.named, totals.frames.frames));
  }
  std::vector<std::string> lines = {
      fmt::format(
          "isoprof top: {}; {}, {}{}", Printable(info.command), info.backend,
          info.measure.is_time() ? FormatCount(info.rate_hz) + " Hz" : info.measure.Describe(),
          is_wall ? ", wall mode" : ""),
      figures};
  if (const std::vector<std::string>& notes = profile.notes(); !notes.empty()) {
    lines.push_back(fmt::format("note{}: {}",
                                notes.size() == 1 ? "" : " 1 of " + FormatCount(notes.size()),
                                Printable(notes.front())));
  }
  return lines;
}

Column LoadColumn(const Profile& profile) {
  if (!profile.info().measure.is_time()) return {std::string(profile.info().measure.unit_name())};
  return {profile.info().mode == Mode::kWall ? "wall" : "CPU"};
}

Status AddFunctions(const Profile& profile, SortBy sort, Sheet& sheet) {
  sheet.columns = {LoadColumn(profile),
                   {"self"},
                   {"total"},
                   {"function", ColumnKind::kFunction},
                   {"in", ColumnKind::kText}};
  ISOPROF_ASSIGN(const auto rows, Summarize(profile, GroupBy::kFunction, sort));
  const int64_t whole_weight = WholeTime(profile);
  for (const SummaryRow& row : rows) {
    sheet.rows.push_back({KeyOf(row.code),
                          row.name,
                          {LoadText(profile, row.cost.self), ShareText(row.cost.self, whole_weight),
                           ShareText(row.cost.total, whole_weight),
                           std::string(NameBesidePlace(row.code)), ShortPlace(row.code)},
                          std::nullopt,
                          row.name != kLostFrame});
  }
  return {};
}

Status AddNeighbours(const Profile& profile, const Question& question, Sheet& sheet) {
  const bool are_callers = question.neighbours == Neighbours::kCallers;
  sheet.columns = {LoadColumn(profile),
                   {"share"},
                   {are_callers ? "caller" : "callee", ColumnKind::kFunction},
                   {"in", ColumnKind::kText}};
  const ProfileTables& tables = profile.tables();
  FunctionId function = 1;
  while (function < tables.functions.size() &&
         KeyOf(NameOfFunction(tables, function)) != question.function_key)
    ++function;
  ISOPROF_ASSIGN(const auto rows, SummarizeNeighbours(profile, function, *question.neighbours));
  int64_t whole_weight = 0;
  for (const SummaryRow& row : rows) whole_weight += row.cost.self;
  for (const SummaryRow& row : rows) {
    const bool is_itself = row.name != row.code.function;
    const std::string place = is_itself && row.code.line != 0
                                  ? fmt::format("{}:{}", SourceName(row.code.file), row.code.line)
                                  : ShortPlace(row.code);
    sheet.rows.push_back({KeyOf(row.code),
                          row.name,
                          {LoadText(profile, row.cost.self), ShareText(row.cost.self, whole_weight),
                           is_itself ? row.name : std::string(NameBesidePlace(row.code)), place},
                          std::nullopt,
                          !is_itself && row.name != "[root]"});
  }
  return {};
}

Filter Narrowed(Filter filter, GroupBy by, const SummaryRow& row) {
  if (row.pid != 0) filter.processes = {std::to_string(row.pid)};
  if (row.tid != 0) filter.threads = {std::to_string(row.tid)};
  if (by == GroupBy::kIsolate) filter.isolates = {row.name};
  if (by == GroupBy::kCgroup) filter.cgroups = {row.name};
  if (by == GroupBy::kTitle) filter.titles = {row.name};
  return filter;
}

Status AddOwners(const Profile& profile, const Question& question, Sheet& sheet) {
  const GroupBy by = question.by;
  sheet.columns = {LoadColumn(profile),
                   {"share"},
                   {std::string(GroupByName(by)),
                    by == GroupBy::kCgroup ? ColumnKind::kPath : ColumnKind::kText},
                   {"tid"},
                   {"pid"},
                   {"process", ColumnKind::kText}};
  std::map<uint32_t, std::string> processes;
  for (const Thread& thread : profile.tables().threads)
    processes[thread.pid] = ShownProcessName(profile.tables(), thread);
  const auto number = [](uint32_t id) { return id != 0 ? std::to_string(id) : ""; };
  ISOPROF_ASSIGN(const auto rows, Summarize(profile, by));
  for (const SummaryRow& row : rows) {
    const bool is_process = by == GroupBy::kProcess && !row.shown_process.empty();
    const std::string name = is_process ? std::string(row.shown_process) : row.name;
    sheet.rows.push_back(
        {fmt::format("{} {} {}", row.pid, row.tid, row.name),
         by == GroupBy::kProcess ? fmt::format("{} ({})", name, row.pid) : name,
         {LoadText(profile, row.cost.self), ShareText(row.cost.self, WholeTime(profile)), name,
          number(row.tid), number(row.pid), is_process ? "" : processes[row.pid]},
         row.name == kLostFrame ? std::nullopt
                                : std::optional(Narrowed(question.filter, by, row))});
  }
  return {};
}

void KeepFound(const std::string& search, Sheet& sheet) {
  // One that is still being typed is taken as plain text.
  const Result<Pattern> pattern = ParsePattern(search);
  const std::string part = AsciiLower(Trim(search));
  const auto matches = [&](const std::string& cell) {
    if (cell.ends_with('%')) return false;
    return pattern.ok() && *pattern ? (*pattern)(cell) : AsciiLower(cell).find(part) != cell.npos;
  };
  std::erase_if(sheet.rows,
                [&](const SheetRow& row) { return std::ranges::none_of(row.cells, matches); });
}

}  // namespace

Result<Sheet> MakeSheet(const RecordSource& window, const Question& question) {
  Sheet sheet{.why_empty = "No samples in this window."};
  Result<Profile> profile = Profile::Load(window, {question.filter});
  // What the filter names may not have run lately.
  if (!profile.ok()) {
    ISOPROF_ASSIGN(const Profile whole, Profile::Load(window));
    sheet.heading = {HeadingOf(whole).front(), ""};
    return sheet;
  }
  sheet.heading = HeadingOf(*profile);
  if (!question.neighbours && question.by != GroupBy::kFunction) {
    ISOPROF_TRY(AddOwners(*profile, question, sheet));
  } else {
    if (!question.shows_all_frames) ISOPROF_TRY(profile->Reshape({kScriptFrames, false, true}));
    ISOPROF_TRY(question.neighbours ? AddNeighbours(*profile, question, sheet)
                                    : AddFunctions(*profile, question.sort, sheet));
  }
  if (question.search.empty() || sheet.rows.empty()) return sheet;
  KeepFound(question.search, sheet);
  sheet.why_empty = "No row passes the filter.";
  return sheet;
}

std::string TableOf(const Sheet& sheet, size_t first, size_t count, size_t width) {
  std::vector<Cells> cells;
  for (size_t at = first; at < first + count; ++at) cells.push_back(sheet.rows[at].cells);
  return LayOutTable(sheet.columns, std::move(cells), width);
}

}  // namespace isoprof
