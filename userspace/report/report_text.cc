#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "profile/summary.h"
#include "report/heading.h"
#include "report/names_text.h"
#include "report/report.h"
#include "report/table.h"
#include "report/tally_text.h"
#include "report/tree_text.h"

namespace isoprof {
namespace {

using SummaryRows = std::vector<SummaryRow>;

constexpr size_t kDefaultRows = 25;

std::string Share(int64_t part, int64_t whole) {
  return FormatShare(static_cast<double>(part), static_cast<double>(whole));
}

std::string IdOrBlank(uint32_t id) { return id ? std::to_string(id) : ""; }

std::string Header(const Profile& profile, const Filter& filter, size_t width) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  std::string out;
  const auto add = [&](std::string_view label, std::string_view text) {
    if (!text.empty()) out += Wrap(fmt::format("{:10}", label), text, width);
  };
  add("Command", info.command);
  add("Recorded",
      FormatDuration(info.end_ns - info.start_ns) +
          (info.backend.empty() ? ""
                                : fmt::format(", {} backend, {} mode, {} Hz", info.backend,
                                              info.mode == Mode::kWall ? "wall" : "cpu",
                                              FormatCount(info.rate_hz))));
  add("Only", FilterText(filter));
  add("Samples", fmt::format("{} ({}), {} lost{}, {} truncated", FormatCount(totals.samples),
                             FormatDuration(totals.weight_ns), FormatCount(totals.lost),
                             totals.lost != 0 && filter.HasNames() ? " among all threads" : "",
                             FormatCount(totals.truncated)));
  std::string_view label = "Unnamed";
  for (const std::string& line : DescribeUnnamed(totals.frames))
    add(std::exchange(label, ""), line);
  add("Events", totals.events ? FormatCount(totals.events) : "");
  label = "Counted";
  std::vector<std::string> tallies = DescribeTallies(profile.tallies());
  if (filter.Narrows() && !tallies.empty())
    tallies.insert(tallies.begin(), "in the whole recording, whatever the filters:");
  for (const std::string& line : tallies) add(std::exchange(label, ""), line);
  for (const std::string& note : FirstNotes(profile.notes())) add("Note", note);
  return out;
}

std::string CodeTable(const SummaryRows& rows, GroupBy by, int64_t whole_ns, size_t width) {
  std::vector<Cells> cells;
  for (const SummaryRow& row : rows) {
    const Cost& cost = row.cost;
    std::string name(NameBesidePlace(row.code));
    std::string place = ShortPlace(row.code);
    if (by == GroupBy::kLine) {
      name = row.code.line ? row.name : place;
      place = row.code.Shown();
    }
    cells.push_back({FormatDuration(cost.self_ns), Share(cost.self_ns, whole_ns),
                     FormatDuration(cost.total_ns), Share(cost.total_ns, whole_ns), name, place});
  }
  const bool lines = by == GroupBy::kLine;
  return LayOutTable(
      {{"self"},
       {"%"},
       {"total"},
       {"%"},
       {lines ? "line" : "function", lines ? ColumnKind::kPath : ColumnKind::kFunction},
       {lines ? "function" : "in", lines ? ColumnKind::kFunction : ColumnKind::kText}},
      std::move(cells), width);
}

// Threads and tags.
std::string PlainTable(const SummaryRows& rows, GroupBy by, int64_t whole_ns, size_t width) {
  std::vector<Cells> cells;
  for (const SummaryRow& row : rows) {
    cells.push_back({FormatDuration(row.cost.self_ns),
                     row.idle ? "-" : Share(row.cost.self_ns, whole_ns),
                     row.idle ? "-" : FormatCount(row.cost.samples), row.name, IdOrBlank(row.tid),
                     IdOrBlank(row.pid), std::string(row.process)});
  }
  return LayOutTable({{"time"},
                      {"%"},
                      {"samples"},
                      {std::string(GroupByName(by)), ColumnKind::kText},
                      {"tid"},
                      {"pid"},
                      {"process", ColumnKind::kText}},
                     std::move(cells), width);
}

std::string IsolateTable(const SummaryRows& rows, int64_t whole_ns, size_t most_tags,
                         size_t width) {
  static constexpr std::pair<const char*, int64_t IsolateTimes::*> kStates[] = {
      {"running", &IsolateTimes::running_ns},
      {"GC", &IsolateTimes::gc_ns},
      {"blocked", &IsolateTimes::blocked_ns},
      {"waiting", &IsolateTimes::waiting_ns},
      {"idle", &IsolateTimes::idle_ns}};
  std::vector<Column> columns = {{"time"}, {"%"}, {"isolate", ColumnKind::kText}};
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
      cells.push_back({FormatDuration(tags[at].time_ns), Share(tags[at].time_ns, whole_ns),
                       fmt::format("  {} {}", kind, tags[at].name)});
    }
    if (count < tags.size()) {
      cells.push_back({"", "", fmt::format("  and {} more", FormatCount(tags.size() - count))});
    }
  };
  for (const SummaryRow& row : rows) {
    Cells line = {FormatDuration(row.cost.self_ns), Share(row.cost.self_ns, whole_ns), row.name};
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

Result<std::string> Table(const Profile& profile, const ReportRequest& request, size_t width) {
  ISOPROF_ASSIGN(SummaryRows all, Summarize(profile, request.by));
  if (all.empty()) return "";
  const size_t limit = request.limit.value_or(kDefaultRows);
  SummaryRows rows;
  for (SummaryRow& row : all) {
    // What the recording lacks is shown however little it is.
    const bool pinned = row.code.function == kLostFrame || row.code.function == kTruncatedFrame;
    if (limit == 0 || rows.size() < limit || pinned) rows.push_back(std::move(row));
  }

  const int64_t whole_ns = WholeTime(profile);
  std::string out = "\n";
  if (request.by == GroupBy::kFunction || request.by == GroupBy::kLine) {
    out += CodeTable(rows, request.by, whole_ns, width);
  } else if (request.by == GroupBy::kIsolate) {
    out += IsolateTable(rows, whole_ns, limit, width);
  } else {
    out += PlainTable(rows, request.by, whole_ns, width);
  }
  if (std::any_of(rows.begin(), rows.end(),
                  [](const SummaryRow& row) { return row.idle || row.isolate.idle_ns > 0; })) {
    out += "\n" + Wrap("",
                       "Idle: an isolate was live and unpaused, and no thread ran it, which no % "
                       "counts; or its thread waited in an event loop.",
                       width);
  }
  if (rows.size() < all.size()) {
    out += "\n" + Wrap("",
                       fmt::format("{} of {} rows; --limit 0 shows all.", FormatCount(rows.size()),
                                   FormatCount(all.size())),
                       width);
  }
  return out;
}

}  // namespace

Result<std::string> TextReport(const Profile& profile, const ReportRequest& request, size_t width) {
  std::string out = Header(profile, request.filter, width);
  if (!request.tree || request.by != GroupBy::kFunction) {
    ISOPROF_ASSIGN(const std::string table, Table(profile, request, width));
    out += table;
  }
  if (request.tree) {
    ISOPROF_ASSIGN(const auto tree, SummarizeCalls(profile, Recursion::kFolded));
    if (!tree.empty()) out += "\n" + TreeText(tree, WholeTime(profile), request.limit, width);
  }
  if (profile.totals().samples == 0) {
    out += FilterText(request.filter).empty() ? "\nThe recording holds no samples.\n"
                                              : "\nNo sample passes the filters.\n";
  }
  return out;
}

}  // namespace isoprof
