#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/units.h"
#include "report/comparison.h"
#include "report/heading.h"
#include "report/rows_text.h"
#include "report/table.h"

namespace isoprof {
namespace {

constexpr size_t kNoiseRows = 10;

bool IsFlagged(const DiffRow& row) { return row.judgement.verdict != Verdict::kNoise; }

std::string RelativeChange(const DiffRow& row) {
  if (row.before.self == 0) return row.after.self == 0 ? "none" : "new";
  if (row.after.self == 0) return "gone";
  return fmt::format("{:+.1f}%", 100 * static_cast<double>(row.after.self - row.before.self) /
                                     static_cast<double>(row.before.self));
}

// With the part of the change that the other rows share, so that it compares with the change.
std::string MarginText(const DiffRow& row) {
  if (row.before.self == 0 || row.after.self == 0) return "";
  const double shared_ns =
      static_cast<double>(row.after.self - row.before.self) - row.judgement.excess;
  const double percent =
      100 * (std::abs(shared_ns) + row.judgement.margin) / static_cast<double>(row.before.self);
  return percent > 9999 ? "over 9999%" : fmt::format("±{:.0f}%", percent);
}

std::string SignedWeight(const Measure& measure, int64_t weight) {
  return (weight < 0 ? "" : "+") + measure.Format(weight);
}

std::string SideText(std::span<const MeasuredRun> runs) {
  const RunInfo& info = runs.front().info;
  const std::string files = FilesText(runs);
  uint64_t samples = 0;
  for (const MeasuredRun& run : runs) samples += run.totals.samples;
  return fmt::format("{}{}{}{}{}{} samples {}", files, files.empty() ? "" : ": ", info.command,
                     info.command.empty() ? "" : "; ",
                     runs.size() == 1 ? "" : FormatCount(runs.size()) + " runs, ",
                     FormatCount(samples),
                     info.measure.is_time() ? "at " + FormatCount(info.rate_hz) + " Hz"
                                            : "of " + info.measure.Describe());
}

std::string FromTo(const Measure& measure, const DiffRow& row) {
  return fmt::format("{} to {}, {}", measure.Format(row.before.self),
                     measure.Format(row.after.self), RelativeChange(row));
}

std::string DiffHeader(const Comparison& comparison, size_t width) {
  const auto& [request, before, after, diff, result] = comparison;
  std::string out;
  const auto add = [&](std::string_view label, std::string_view text) {
    if (!text.empty()) out += Wrap(fmt::format("{:10}", label), text, width);
  };
  add("Result", result.text + (result.advice.empty() ? "" : ". " + result.advice + "."));
  std::string_view label = diff.causes.size() == 1 ? "Cause" : "Causes";
  for (const DiffCause& cause : diff.causes) {
    const DiffRow& row = diff.functions[cause.row];
    add(std::exchange(label, ""),
        fmt::format("{} ({} to {}{}{})", CauseText(diff, cause),
                    diff.measure.Format(row.before.total), diff.measure.Format(row.after.total),
                    row.place.empty() ? "" : ", in ", row.place));
  }
  add("Before", SideText(before));
  add("After", SideText(after));
  add("Only", FilterText(request.filter));
  const std::string margin = diff.cut_file.empty() ? MarginText(diff.whole) : "";
  add(!diff.measure.is_time()                   ? "Total"
      : before.front().info.mode == Mode::kWall ? "Wall time"
                                                : "CPU time",
      FromTo(diff.measure, diff.whole) +
          (margin.empty()
               ? ""
               : fmt::format(": {} {} noise of {}", IsFlagged(diff.whole) ? "beyond" : "within",
                             diff.is_noise_measured ? "measured" : "assumed", margin)));
  if (!IsFlagged(diff.whole) && !diff.causes.empty())
    add("", "The result rests on the causes, which stand out from the rest of each run.");
  add("Elapsed", FromTo({}, diff.elapsed));
  for (const std::string& warning : diff.warnings) add("Note", warning);
  return out;
}

std::string DiffTable(const ProfileDiff& diff, const std::vector<DiffRow>& rows, GroupBy by,
                      std::optional<size_t> limit, size_t width) {
  const Measure& measure = diff.measure;
  const auto flagged = static_cast<size_t>(std::count_if(rows.begin(), rows.end(), IsFlagged));
  const size_t most = limit.value_or(flagged + kNoiseRows);
  std::vector<Cells> cells;
  size_t count = 0;
  for (const DiffRow& row : rows) {
    if (row.before.self == 0 && row.after.self == 0) continue;
    if (++count > most && most != 0) continue;
    cells.push_back({std::string(diff.WordFor(row.judgement.verdict)),
                     measure.Format(row.before.self), measure.Format(row.after.self),
                     RelativeChange(row), MarginText(row), row.label, row.place});
  }
  const size_t shown = cells.size();
  const ColumnKind kind = by == GroupBy::kFunction ? ColumnKind::kFunction : ColumnKind::kText;
  return "\n" +
         LayOutTable({{""},
                      {by == GroupBy::kFunction ? "self before" : "before"},
                      {"after"},
                      {"change"},
                      {"noise"},
                      {std::string(GroupByName(by)), kind},
                      {"in", ColumnKind::kText}},
                     std::move(cells), width) +
         LimitText(shown, count, width);
}

std::string SpanChangesTable(const std::vector<SpanChange>& changes, std::optional<size_t> limit,
                             size_t width) {
  const auto is_flagged = [](const SpanChange& c) {
    return c.judgement.verdict != Verdict::kNoise;
  };
  const size_t most = limit.value_or(std::ranges::count_if(changes, is_flagged) + kNoiseRows);
  const auto duration = [](double ns) { return FormatDuration(std::llround(ns)); };
  std::vector<Cells> cells;
  for (const auto& [name, is_async, before, after, judgement] : changes) {
    if (most != 0 && cells.size() == most) break;
    const DiffRow means{.before = {std::llround(before.mean_ns)},
                        .after = {std::llround(after.mean_ns)},
                        .judgement = judgement};
    const bool is_on_both_sides = before.count > 0 && after.count > 0;
    cells.push_back({std::string(is_on_both_sides ? VerdictName(judgement.verdict) : ""),
                     duration(before.mean_ns), duration(after.mean_ns), RelativeChange(means),
                     MarginText(means), duration(before.p99_ns) + " to " + duration(after.p99_ns),
                     fmt::format("{} to {}", FormatCount(std::llround(before.count)),
                                 FormatCount(std::llround(after.count))),
                     name + (is_async ? " (async)" : "")});
  }
  const size_t shown = cells.size();
  return "\n" +
         LayOutTable({{""},
                      {"mean before"},
                      {"after"},
                      {"change"},
                      {"noise"},
                      {"p99", ColumnKind::kNumber, true},
                      {"count", ColumnKind::kNumber, true},
                      {"span", ColumnKind::kText}},
                     std::move(cells), width) +
         LimitText(shown, changes.size(), width);
}

}  // namespace

std::string FilesText(std::span<const MeasuredRun> side) {
  const std::string& first = side.front().path;
  return side.size() == 1 || first.empty() ? first
                                           : fmt::format("{} and {} more", first, side.size() - 1);
}

std::string CauseText(const ProfileDiff& diff, const DiffCause& cause) {
  const DiffRow& row = diff.functions[cause.row];
  const int64_t own = row.after.total - row.before.total;
  const int64_t whole = diff.whole.after.self - diff.whole.before.self;
  const bool is_part = own < 0 ? whole <= own : own <= whole;
  return fmt::format("{}: {}{} {}", row.label, SignedWeight(diff.measure, own),
                     is_part ? " of" : ", while the whole has", SignedWeight(diff.measure, whole));
}

std::string DiffText(const Comparison& comparison, size_t width) {
  const DiffRequest& request = comparison.request;
  const ProfileDiff& diff = comparison.diff;
  std::string out = DiffHeader(comparison, width);
  if (request.by.value_or(GroupBy::kFunction) == GroupBy::kFunction) {
    out += DiffTable(diff, diff.functions, GroupBy::kFunction, request.limit, width);
  }
  // One isolate would only repeat the whole run.
  if (diff.groups.size() > (request.by ? 0 : 1)) {
    out +=
        DiffTable(diff, diff.groups, request.by.value_or(GroupBy::kIsolate), request.limit, width);
  }
  if (request.by.value_or(GroupBy::kSpan) == GroupBy::kSpan && !diff.spans.empty()) {
    out += SpanChangesTable(diff.spans, request.limit, width);
  } else if (request.by == GroupBy::kSpan) {
    out += diff.measure.is_time() ? "\nThere are no spans to compare.\n"
                                  : "\nSpans are compared only in recordings of time; --span NAME "
                                    "chooses their samples.\n";
  }
  return out;
}

}  // namespace isoprof
