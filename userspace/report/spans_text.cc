#include "report/spans_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "profile/bounds.h"
#include "profile/event_rules.h"
#include "profile/packed_event.h"
#include "profile/spans/slowest.h"
#include "profile/spans/span_summary.h"
#include "profile/stalls.h"
#include "report/rows_text.h"
#include "report/table.h"
#include "report/tree_text.h"

namespace isoprof {
namespace {

constexpr size_t kDefaultStalls = 10;
constexpr size_t kFactIndent = 13;

std::string NoSpans(const Profile& profile, size_t width) {
  if (profile.filter().Narrows()) return Remark("No span passes the filters.", width);
  return Remark(
      "The recording holds no spans. For a script that makes none, --stalls finds the callbacks "
      "that ran longest.",
      width);
}

// As --from takes it.
std::string MomentText(const Profile& profile, int64_t time_ns) {
  return fmt::format("{:.4f}s", static_cast<double>(time_ns - profile.origin_ns()) / kSecond);
}

std::string OwnerText(const Profile& profile, ThreadId thread_id, IsolateId isolate) {
  const Thread& thread = profile.tables().threads[thread_id];
  if (isolate != 0) return "isolate " + profile.String(profile.tables().isolates[isolate].name);
  return fmt::format("thread {} ({})", profile.String(thread.name), thread.tid);
}

std::string CallText(const CodeName& code) {
  const std::string place = ShortPlace(code);
  return fmt::format(fmt::runtime(place.empty() ? "{}" : "{} ({})"), NameBesidePlace(code), place);
}

// The first line of an entry in a list, and the lines under it.
std::string EntryTitle(int64_t duration_ns, std::string_view text, size_t width) {
  return "\n" + Wrap(fmt::format("{:>9}  ", FormatDuration(duration_ns)), text, width);
}
std::string EntryFact(std::string_view text, size_t width) {
  return text.empty() ? "" : Wrap(std::string(kFactIndent, ' '), text, width);
}

std::string CpuText(int64_t cpu_ns) {
  return cpu_ns == 0 ? "It has no CPU time." : "It has " + FormatDuration(cpu_ns) + " of CPU time.";
}

std::string CounterNumber(double value) {
  return std::abs(value) >= 1e5 && std::abs(value) < 1e18
             ? (value < 0 ? "-" : "") + FormatCount(std::llround(std::abs(value)))
             : fmt::format("{:.6g}", value);
}

std::string CountersTable(const Profile& profile, std::vector<CounterRow> rows, size_t limit,
                          size_t width) {
  const size_t all = rows.size();
  KeepFirst(rows, limit);
  const bool has_one_process =
      std::ranges::all_of(rows, [&](const CounterRow& row) { return row.pid == rows[0].pid; });
  std::vector<Cells> cells;
  for (const CounterRow& row : rows) {
    cells.push_back({FormatCount(row.count), CounterNumber(row.least), CounterNumber(row.mean),
                     CounterNumber(row.most), row.name,
                     profile.String(profile.tables().isolates[row.isolate].name),
                     has_one_process ? "" : std::to_string(row.pid)});
  }
  return "\n" +
         LayOutTable({{"values"},
                      {"min"},
                      {"mean"},
                      {"max"},
                      {"counter", ColumnKind::kText},
                      {"isolate", ColumnKind::kText},
                      {"pid"}},
                     std::move(cells), width) +
         LimitText(rows.size(), all, width);
}

std::string SpansTable(std::vector<SpanRow> rows, const Measure& measure, size_t limit,
                       size_t width) {
  const size_t all = rows.size();
  KeepFirst(rows, limit);
  std::vector<Cells> cells;
  for (const SpanRow& row : rows) {
    cells.push_back({FormatCount(row.count), FormatDuration(row.total_ns),
                     FormatDuration(row.p50_ns), FormatDuration(row.p99_ns),
                     FormatDuration(row.max_ns), measure.Format(row.cpu_ns),
                     row.name + (row.is_async ? " (async)" : ""),
                     row.unfinished ? FormatCount(row.unfinished) : ""});
  }
  std::string out =
      "\n" + LayOutTable({{"count"},
                          {"total"},
                          {"p50"},
                          {"p99"},
                          {"max"},
                          {std::string(measure.is_time() ? "CPU" : measure.unit_name())},
                          {"span", ColumnKind::kText},
                          {"unfinished"}},
                         std::move(cells), width);
  if (std::ranges::any_of(rows, &SpanRow::is_async)) {
    out +=
        Remark(measure.is_time()
                   ? "The CPU time of async work is all that its isolate or thread ran meanwhile."
                   : "Async work has all the samples of its isolate or thread meanwhile.",
               width);
  }
  return out + LimitText(rows.size(), all, width);
}

std::string ArgumentsText(const Profile& profile, const SlowSpan& slow) {
  constexpr size_t kWidestValue = 200;
  std::vector<Argument> arguments;
  std::string text;
  for (const Argument& argument : UnpackEvent(slow.packed, arguments).arguments) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", profile.String(argument.key),
                        Cut(ValueText(argument), kWidestValue, ColumnKind::kText));
  }
  return text;
}

std::string SlowSpanText(const Profile& profile, const SlowSpan& slow, size_t width) {
  const Span& span = slow.span;
  std::string out = EntryTitle(
      span.duration_ns(),
      fmt::format("{}{}{}, at {} in {}", slow.name, span.is_async ? " (async)" : "",
                  span.unfinished ? " (unfinished)" : "", MomentText(profile, span.begin_ns),
                  OwnerText(profile, span.thread, span.isolate)),
      width);
  out += EntryFact(ArgumentsText(profile, slow), width);
  const std::string peers = slow.peers == 1
                                ? "It is the only one of its name."
                                : fmt::format("The median of {} is {}{}.", FormatCount(slow.peers),
                                              FormatDuration(slow.p50_ns),
                                              slow.is_usual ? ", so this is a usual one" : "");
  const std::string helpers =
      slow.helpers_cpu_ns == 0
          ? ""
          : fmt::format(" Of that, {} is on helper threads.", FormatDuration(slow.helpers_cpu_ns));
  out += EntryFact(peers + " " + CpuText(slow.cpu_ns) + helpers, width);
  for (const UnusualCall& call : slow.unusual) {
    out += EntryFact(
        fmt::format("{} in {}, usually {}", FormatDuration(call.total_ns), CallText(call.code),
                    call.usual_ns ? FormatDuration(call.usual_ns) : "none"),
        width);
  }
  const int64_t unseen_ns = span.duration_ns() - slow.seen_ns;
  if (profile.info().mode == Mode::kCpu && !profile.filter().SelectsSamplesOnly() &&
      unseen_ns > std::max(span.duration_ns() / 2, 3 * PeriodOf(profile.info()))) {
    out += EntryFact(fmt::format("{} has no samples, as when a thread is off the CPU; record with "
                                 "--mode wall to see where.",
                                 FormatDuration(unseen_ns)),
                     width);
  }
  return out;
}

// From the callback on. A long one loses its middle.
std::string HeaviestStackText(const Stall& stall) {
  constexpr size_t kFirstCalls = 2;
  constexpr size_t kLastCalls = 5;
  auto first = std::ranges::find_if(stall.heaviest, [&](const CodeName& code) {
    return code.Shown() == stall.callback.Shown() && code.file == stall.callback.file;
  });
  if (first == stall.heaviest.end()) first = stall.heaviest.begin();
  std::vector<std::string> calls;
  for (auto code = first; code != stall.heaviest.end(); ++code) {
    std::string call(code + 1 == stall.heaviest.end() ? CallText(*code)
                                                      : std::string(code->function));
    if (code + 1 == stall.heaviest.end() || code[1].Shown() != code->Shown())
      calls.push_back(std::move(call));
  }
  if (calls.size() > kFirstCalls + kLastCalls + 1) {
    calls.erase(calls.begin() + kFirstCalls + 1, calls.end() - kLastCalls);
    calls[kFirstCalls] = "…";
  }
  return fmt::format("{} in {}", FormatDuration(stall.heaviest_ns), fmt::join(calls, " > "));
}

}  // namespace

Result<std::string> SpansText(const Profile& profile, std::optional<size_t> limit, size_t width) {
  ISOPROF_ASSIGN(auto spans, SummarizeSpans(profile));
  ISOPROF_ASSIGN(auto counters, SummarizeCounters(profile));
  const size_t most = limit.value_or(kDefaultRows);
  std::string out = spans.empty()
                        ? NoSpans(profile, width)
                        : SpansTable(std::move(spans), profile.info().measure, most, width);
  if (!counters.empty()) out += CountersTable(profile, std::move(counters), most, width);
  return out;
}

Result<std::string> SlowestText(const Profile& profile, size_t count, size_t width) {
  ISOPROF_ASSIGN(const auto slowest, FindSlowest(profile, count));
  if (slowest.empty()) return NoSpans(profile, width);
  std::string out;
  for (const SlowSpan& slow : slowest) out += SlowSpanText(profile, slow, width);
  return out;
}

Result<std::string> StallsText(const Profile& profile, std::optional<size_t> limit, size_t width) {
  ISOPROF_ASSIGN(const auto stalls, FindStalls(profile, limit.value_or(kDefaultStalls)));
  if (stalls.empty())
    return Remark("A stall is a run of samples under one script function, and there is none.",
                  width);
  std::string out;
  for (const Stall& stall : stalls) {
    out += EntryTitle(stall.end_ns - stall.begin_ns,
                      fmt::format("{}, at {} in {}{}", CallText(stall.callback),
                                  MomentText(profile, stall.begin_ns),
                                  OwnerText(profile, stall.thread, stall.isolate),
                                  stall.may_be_several ? "; may be several calls" : ""),
                      width);
    out += EntryFact(HeaviestStackText(stall), width);
    if (const int64_t length_ns = stall.end_ns - stall.begin_ns;
        stall.cpu_ns < length_ns - length_ns / 5)
      out += EntryFact(CpuText(stall.cpu_ns), width);
  }
  out += Remark(kStallCaveat, width);
  if (stalls.front().is_saturation) {
    out += Wrap("",
                "Calls came back to back, and none of these runs stands out from the others. That "
                "is how a saturated service looks, and it shows no slow call.",
                width);
  }
  if (profile.info().mode == Mode::kCpu)
    out += Wrap("", "A call that blocks has no samples here; --mode wall sees those too.", width);
  return out;
}

}  // namespace isoprof
