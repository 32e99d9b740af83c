#include <fmt/format.h>

#include <utility>

#include "base/units.h"
#include "profile/summary.h"
#include "report/heading.h"
#include "report/names_text.h"
#include "report/report.h"
#include "report/rows_text.h"
#include "report/spans_text.h"
#include "report/table.h"
#include "report/tally_text.h"
#include "report/tree_text.h"
#include "report/waker_rows.h"

namespace isoprof {
namespace {

std::string ShapeText(const StackShape& shape) {
  return fmt::format("{}{}; --frames all shows all",
                     shape.frames.native ? "none of the kernel"
                                         : "scripts, each with the native code that it calls",
                     shape.leads_with_waiter ? "; a wait counts for the function that waited" : "");
}

std::string Header(const Profile& profile, const MemoryFacts& memory, size_t width) {
  const Filter& filter = profile.filter();
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  std::string out;
  const auto add = [&](std::string_view label, std::string_view text) {
    if (!text.empty()) out += Wrap(fmt::format("{:10}", label), text, width);
  };
  add("Command", info.command);
  add("Recorded", FormatDuration(info.end_ns - info.start_ns) + (info.backend.empty() ? "" : ", ") +
                      MethodText(info));
  add("Only", FilterText(filter));
  add("Frames", profile.reshaped() ? ShapeText(*profile.reshaped()) : "");
  add("Samples", fmt::format("{} ({}), {} lost{}, {} truncated", FormatCount(totals.samples),
                             info.measure.Format(totals.weight), FormatCount(totals.lost),
                             totals.lost != 0 && filter.HasNames() ? " among all threads" : "",
                             FormatCount(totals.truncated)));
  for (const auto& [title, line] : MemoryLines(profile, memory)) add(title, line);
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

Result<std::string> Body(const Profile& profile, const ReportRequest& request, size_t width) {
  if (request.slowest) return SlowestText(profile, *request.slowest, width);
  if (request.stalls) return StallsText(profile, request.limit, width);
  if (request.by == GroupBy::kSpan) return SpansText(profile, request.limit, width);
  if (request.by == GroupBy::kWaker) return WakersText(profile, request.limit, width);
  if (request.HasTree() && request.by == GroupBy::kFunction) return "";
  return RowsText(profile, request, width);
}

}  // namespace

Result<std::string> TextReport(const Profile& profile, const ReportRequest& request, size_t width) {
  ISOPROF_TRY(CheckRequest(profile.info(), request));
  ISOPROF_ASSIGN(const MemoryFacts memory, SummarizeMemory(profile));
  ISOPROF_ASSIGN(const std::string body, Body(profile, request, width));
  std::string out = Header(profile, memory, width) + body;
  if (request.HasTree()) {
    ISOPROF_ASSIGN(const auto tree, TreeOfRequest(profile, request, Recursion::kFolded));
    int64_t whole = 0;
    for (const TreeRow& row : tree) whole += row.parent == kNoParent ? row.cost.total : 0;
    if (request.by != GroupBy::kWaker) whole = WholeTime(profile);
    if (!tree.empty())
      out += "\n" +
             TreeText(tree, request.callers, profile.info().measure, whole, request.limit, width);
  }
  if (profile.totals().samples == 0) {
    out += profile.filter().Narrows() ? "\nNo sample passes the filters.\n"
                                      : "\nThe recording holds no samples.\n";
  }
  return out;
}

}  // namespace isoprof
