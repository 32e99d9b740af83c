#include "report/rows_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "profile/stack_view.h"
#include "profile/summary.h"
#include "report/table.h"
#include "report/tree_text.h"

namespace isoprof {
namespace {

using SummaryRows = std::vector<SummaryRow>;

std::string Share(int64_t part, int64_t whole) {
  return FormatShare(static_cast<double>(part), static_cast<double>(whole));
}

std::string IdOrBlank(uint32_t id) { return id ? std::to_string(id) : ""; }

// In wall mode, puts a column for each state at `place`. Those that no row has are left out.
void AddStates(const SummaryRows& rows, int64_t Cost::*time, ptrdiff_t place,
               std::vector<Column>& columns, std::vector<Cells>& cells) {
  for (size_t state = kActivities; state-- > 0;) {
    columns.insert(columns.begin() + place, {std::string(kActivityNames[state])});
    for (size_t at = 0; at < rows.size(); ++at) {
      const int64_t time_ns = rows[at].states[state].*time;
      cells[at].insert(cells[at].begin() + place, time_ns ? FormatDuration(time_ns) : "");
    }
  }
}

std::string WeightTitle(const Measure& measure) {
  return std::string(measure.is_time() ? "time" : measure.unit_name());
}

// Empty unless the recording is of allocations.
std::string LiveText(const Profile& profile, int64_t live) {
  return HasLiveBytes(profile) && !profile.filter().live ? profile.info().measure.Format(live) : "";
}

void AddLive(const SummaryRows& rows, const Profile& profile, int64_t Cost::*part, ptrdiff_t place,
             std::vector<Column>& columns, std::vector<Cells>& cells) {
  columns.insert(columns.begin() + place, {"live"});
  for (size_t at = 0; at < rows.size(); ++at)
    cells[at].insert(cells[at].begin() + place, LiveText(profile, rows[at].live.*part));
}

// Puts each line's source under its row, and returns a remark on the files that were refused.
std::string AddSource(const SummaryRows& rows, const SourceLine& source_line, size_t width,
                      std::string& table) {
  constexpr size_t kWidestSource = 160;
  const std::string indent(8, ' ');
  std::set<std::string> refusals;
  size_t end = table.find('\n') + 1;
  for (const SummaryRow& row : rows) {
    end = table.find('\n', end) + 1;
    if (row.code.line == 0) continue;
    Result<std::string> text = source_line(row.code.file, row.code.line);
    if (!text.ok()) refusals.insert(text.error().message);
    if (!text.ok() || text->empty()) continue;
    std::ranges::replace(*text, '\t', ' ');
    const size_t room = width > 2 * indent.size() ? width - indent.size() - 2 : kWidestSource;
    const std::string line = indent + "│ " + Cut(Printable(*text), room, ColumnKind::kText) + "\n";
    table.insert(end, line);
    end += line.size();
  }
  if (refusals.empty()) return "";
  return Remark(fmt::format("Some source is not shown: {}.", fmt::join(refusals, "; ")), width);
}

// Functions, lines and modules.
std::string CodeTable(const SummaryRows& rows, const ReportRequest& request, const Profile& profile,
                      size_t width) {
  const Measure& measure = profile.info().measure;
  const int64_t whole_weight = WholeTime(profile);
  std::vector<Column> columns = {{"self"},
                                 {"%"},
                                 {"total"},
                                 {"%"},
                                 {"function", ColumnKind::kFunction},
                                 {"in", ColumnKind::kText}};
  if (request.by == GroupBy::kLine) {
    columns[4] = {"line", ColumnKind::kPath};
    columns[5] = {"function", ColumnKind::kFunction};
  } else if (request.by == GroupBy::kModule) {
    columns[4] = {"module", ColumnKind::kText};
    columns[5] = {"in", ColumnKind::kPath};
  }
  std::vector<Cells> cells;
  for (const SummaryRow& row : rows) {
    const Cost& cost = row.cost;
    std::string name(NameBesidePlace(row.code));
    std::string place = ShortPlace(row.code);
    if (request.by == GroupBy::kLine) {
      name = row.code.line ? row.name : place;
      place = row.code.Shown();
    } else if (request.by == GroupBy::kModule) {
      const std::string_view path = row.code.file.empty() ? row.code.module : row.code.file;
      name = row.name;
      place = path.substr(0, path.size() - std::min(path.size(), name.size() + 1));
    }
    cells.push_back({measure.Format(cost.self), Share(cost.self, whole_weight),
                     measure.Format(cost.total), Share(cost.total, whole_weight), name, place});
  }
  // The states stand after the time that they split, and on a narrow terminal take the other's
  // place.
  const auto has_states = [](const SummaryRow& row) {
    return std::ranges::any_of(row.states, &Cost::total);
  };
  if (std::ranges::any_of(rows, has_states)) {
    columns[1].is_extra = columns[3].is_extra = true;
    columns[request.sort == SortBy::kTotal ? 0 : 2].is_extra = true;
  }
  if (request.sort == SortBy::kTotal) {
    AddStates(rows, &Cost::total, 4, columns, cells);
    AddLive(rows, profile, &Cost::total, 4, columns, cells);
  } else {
    AddStates(rows, &Cost::self, 2, columns, cells);
    AddLive(rows, profile, &Cost::self, 2, columns, cells);
  }
  std::string table = LayOutTable(columns, std::move(cells), width);
  if (request.by != GroupBy::kLine || !request.source_line) return table;
  const std::string remark = AddSource(rows, request.source_line, width, table);
  return table + remark;
}

// Threads, processes, cgroups, titles, tags and states.
std::string PlainTable(const SummaryRows& rows, GroupBy by, const Profile& profile, size_t width) {
  const Measure& measure = profile.info().measure;
  const int64_t whole_weight = WholeTime(profile);
  std::vector<Column> columns = {{WeightTitle(measure)},
                                 {"%"},
                                 {"samples"},
                                 {std::string(GroupByName(by)),
                                  by == GroupBy::kCgroup ? ColumnKind::kPath : ColumnKind::kText},
                                 {"tid"},
                                 {"pid"},
                                 {"process", ColumnKind::kText}};
  std::vector<Cells> cells;
  for (const SummaryRow& row : rows) {
    const std::string process(row.shown_process);
    const bool is_process = by == GroupBy::kProcess && !process.empty();
    cells.push_back(
        {measure.Format(row.cost.self), row.idle ? "-" : Share(row.cost.self, whole_weight),
         row.idle ? "-" : FormatCount(row.cost.samples), is_process ? process : row.name,
         IdOrBlank(row.tid), IdOrBlank(row.pid), is_process ? "" : process});
  }
  if (by != GroupBy::kState) AddStates(rows, &Cost::self, 2, columns, cells);
  AddLive(rows, profile, &Cost::self, 2, columns, cells);
  return LayOutTable(columns, std::move(cells), width);
}

std::string IsolateTable(const SummaryRows& rows, const Profile& profile, size_t most_tags,
                         size_t width) {
  const Measure& measure = profile.info().measure;
  const int64_t whole_weight = WholeTime(profile);
  static constexpr std::pair<const char*, int64_t IsolateTimes::*> kStates[] = {
      {"running", &IsolateTimes::running_ns},
      {"GC", &IsolateTimes::gc_ns},
      {"blocked", &IsolateTimes::blocked_ns},
      {"waiting", &IsolateTimes::waiting_ns},
      {"idle", &IsolateTimes::idle_ns}};
  std::vector<Column> columns = {
      {WeightTitle(measure)}, {"%"}, {"isolate", ColumnKind::kText}, {"live"}};
  for (const auto& [title, state] : kStates) columns.push_back({title});
  columns.push_back({"pid"});

  uint32_t first_pid = 0;
  bool several_processes = false;
  for (const SummaryRow& row : rows) {
    if (first_pid == 0) first_pid = row.pid;
    several_processes |= row.pid != 0 && row.pid != first_pid;
  }

  std::vector<Cells> cells;
  const auto add_tags = [&](std::string_view kind, const std::vector<TagTime>& tags) {
    const size_t count = most_tags ? std::min(most_tags, tags.size()) : tags.size();
    for (size_t at = 0; at < count; ++at) {
      cells.push_back({measure.Format(tags[at].time_ns), Share(tags[at].time_ns, whole_weight),
                       fmt::format("  {} {}", kind, tags[at].name)});
    }
    if (count < tags.size()) {
      cells.push_back({"", "", fmt::format("  and {} more", FormatCount(tags.size() - count))});
    }
  };
  for (const SummaryRow& row : rows) {
    Cells line = {measure.Format(row.cost.self), Share(row.cost.self, whole_weight), row.name,
                  LiveText(profile, row.live.self)};
    for (const auto& [title, state] : kStates) {
      line.push_back(row.isolate.*state ? FormatDuration(row.isolate.*state) : "");
    }
    line.push_back(several_processes ? IdOrBlank(row.pid) : "");
    cells.push_back(std::move(line));
    add_tags("vm-tag", row.isolate.vm_tags);
    add_tags("user-tag", row.isolate.user_tags);
  }
  return LayOutTable(columns, std::move(cells), width);
}

// What the recording lacks, or the view leaves out, is shown however little it is.
bool IsPinned(const SummaryRow& row) {
  const std::string_view name = row.code.function;
  return row.code.kind == FrameKind::kMarker &&
         (name == kLostFrame || name == kTruncatedFrame || name == kNativeFrame ||
          name == kGcFrame || name == kCompileFrame);
}

bool IsMostlyIdle(const SummaryRow& row) {
  return row.states[static_cast<size_t>(Activity::kIdle)].self > row.cost.self / 2;
}

// A runtime's own threads and an idle event loop wait all the time, and would always come first.
void PutWaitingBehindWork(SortBy sort, SummaryRows& rows) {
  std::stable_partition(rows.begin(), rows.end(), [](const SummaryRow& row) {
    return row.code.function != kNativeFrame && !IsMostlyIdle(row);
  });
  if (sort != SortBy::kSelf) return;
  std::stable_partition(rows.begin(), rows.end(),
                        [](const SummaryRow& row) { return row.cost.self != 0; });
}

bool LacksItsLine(const SummaryRow& row) {
  return IsScript(row.code.kind) && row.code.line == 0 && row.cost.self != 0;
}

}  // namespace

Result<std::string> RowsText(const Profile& profile, const ReportRequest& request, size_t width) {
  ISOPROF_ASSIGN(SummaryRows all, Summarize(profile, request.by, request.sort));
  if (all.empty()) return "";
  if (profile.reshaped() && profile.reshaped()->leads_with_waiter)
    PutWaitingBehindWork(request.sort, all);
  const size_t limit = request.limit.value_or(kDefaultRows);
  const auto idlest = std::ranges::find_if(all, IsMostlyIdle);
  const bool is_of_code = request.by == GroupBy::kFunction || request.by == GroupBy::kLine ||
                          request.by == GroupBy::kModule;
  SummaryRows rows;
  for (auto row = all.begin(); row != all.end(); ++row) {
    if (limit == 0 || rows.size() < limit || IsPinned(*row) || (is_of_code && row == idlest))
      rows.push_back(std::move(*row));
  }

  std::string out = "\n";
  if (is_of_code) {
    out += CodeTable(rows, request, profile, width);
  } else if (request.by == GroupBy::kIsolate) {
    out += IsolateTable(rows, profile, limit, width);
  } else {
    out += PlainTable(rows, request.by, profile, width);
  }
  if (std::any_of(rows.begin(), rows.end(),
                  [](const SummaryRow& row) { return row.idle || row.isolate.idle_ns > 0; })) {
    out += Remark(
        "Idle: an isolate was live and unpaused, and no thread ran it, which no % "
        "counts; or its thread waited in an event loop.",
        width);
  }
  if (request.by == GroupBy::kLine && LacksItsLine(rows.front())) {
    out += Remark(
        "A function has no line where its VM keeps none. Lua 5.4 and Ruby's JITs keep only the "
        "lines of callers.",
        width);
  }
  return out + LimitText(rows.size(), all.size(), width);
}

std::string LimitText(size_t shown, size_t all, size_t width) {
  if (shown == all) return "";
  return Remark(
      fmt::format("{} of {} rows; --limit 0 shows all.", FormatCount(shown), FormatCount(all)),
      width);
}

}  // namespace isoprof
