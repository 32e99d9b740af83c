#include "report/waker_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "profile/bounds.h"
#include "profile/wakers.h"
#include "report/json_keys.h"
#include "report/rows_text.h"
#include "report/table.h"

namespace isoprof {
namespace {

std::string WakerText(const ProfileTables& tables, const WakerRow& row, bool names_processes) {
  const Thread& thread = tables.threads[row.waker.thread];
  std::string text(row.name);
  if (thread.tid != 0) text += fmt::format(" ({})", thread.tid);
  if (row.waker.isolate != 0)
    text += ", isolate " + tables.strings[tables.isolates[row.waker.isolate].name];
  if (names_processes && thread.pid != thread.tid)
    text += fmt::format(", of {} ({})", ShownProcessName(tables, thread), thread.pid);
  return text;
}

// As in "Flush < Save < main".
std::string CallersText(const ProfileTables& tables, StackId stack) {
  constexpr size_t kMostCallers = 3;
  std::vector<FunctionId> functions = OwnFunctions(tables, stack);
  KeepFirst(functions, kMostCallers);
  std::string text;
  for (const FunctionId function : functions)
    text.append(text.empty() ? "" : " < ").append(NameOfFunction(tables, function).Shown());
  return text;
}

void WriteStack(JsonWriter& json, const ProfileTables& tables, StackId stack) {
  std::vector<std::string_view> functions;
  for (; stack != 0; stack = tables.stacks[stack].caller) {
    for (const ProfileFrame& frame : tables.locations[tables.stacks[stack].location].frames)
      functions.push_back(NameOfFunction(tables, frame.function).function);
  }
  std::ranges::reverse(functions);
  json.List(functions);
}

}  // namespace

Result<std::string> WakersText(const Profile& profile, std::optional<size_t> limit, size_t width) {
  const ProfileTables& tables = profile.tables();
  ISOPROF_ASSIGN(std::vector<WakerRow> rows, SummarizeWakers(profile));
  if (rows.empty())
    return "\nNo thread was blocked. A goroutine or a task that waits does not block its thread.\n";
  int64_t blocked_ns = 0;
  int64_t unknown_ns = 0;
  for (const WakerRow& row : rows) {
    blocked_ns += row.cost.self;
    if (row.name == kUnknownOwner && row.waker.thread == 0) unknown_ns += row.cost.self;
  }
  // Sleepers, idle threads and those that join others wait all the time, and would come first.
  std::ranges::stable_sort(rows, {}, [](const WakerRow& row) {
    return row.waker.thread == 0 ? 2 : row.is_repeated && row.waker.stack != 0 ? 0 : 1;
  });
  const size_t all = rows.size();
  KeepFirst(rows, limit.value_or(kDefaultRows));
  const bool names_processes =
      std::any_of(tables.threads.begin() + 1, tables.threads.end(),
                  [&](const Thread& thread) { return thread.pid != tables.threads[1].pid; });
  const auto share = [&](int64_t part) {
    return FormatShare(static_cast<double>(part), static_cast<double>(blocked_ns));
  };
  std::vector<Cells> cells;
  for (const WakerRow& row : rows) {
    cells.push_back({FormatDuration(row.cost.self), share(row.cost.self),
                     std::string(NameOfFunction(tables, row.blocked_in).Shown()),
                     CallersText(tables, row.waker.stack),
                     WakerText(tables, row, names_processes)});
  }
  std::string out = "\n" + LayOutTable({{"time"},
                                        {"%"},
                                        {"blocked in", ColumnKind::kFunction},
                                        {"woken from", ColumnKind::kText},
                                        {"by thread", ColumnKind::kText}},
                                       std::move(cells), width);
  out += Remark(
      "The waker of a lock is its last holder. --focus FUNCTION chooses the waits, and --tree "
      "shows the whole stacks of their wakers.",
      width);
  const auto is_handed_on = [&](const WakerRow& row) {
    return row.waker.stack != 0 && row.is_repeated && 10 * row.cost.self > blocked_ns &&
           OwnFunctions(tables, row.waker.stack).front() == row.blocked_in;
  };
  if (std::ranges::any_of(rows, is_handed_on)) {
    out += Remark(
        "A function that wakes itself may only pass the lock down a queue of waiters. Look for "
        "another function among its wakers, which may have held them all up.",
        width);
  }
  if (unknown_ns != 0) {
    out += Remark(
        fmt::format("{} of the blocked time has no known waker: {}.", share(unknown_ns),
                    profile.info().backend == "bpf"
                        ? "those waits outlasted the recording, or their wakes were not recorded"
                        : "only the bpf backend sees them"),
        width);
  }
  return out + LimitText(rows.size(), all, width);
}

Status AddWakerRows(JsonWriter& json, const Profile& profile, size_t limit) {
  const ProfileTables& tables = profile.tables();
  ISOPROF_ASSIGN(std::vector<WakerRow> rows, SummarizeWakers(profile));
  KeepFirst(rows, limit);
  json.Key("rows").BeginList(JsonWriter::Layout::kLineEach);
  for (const WakerRow& row : rows) {
    const Thread& thread = tables.threads[row.waker.thread];
    BeginRow(json, profile.info().measure, row.name, row.cost);
    json.Member("blocked_function", NameOfFunction(tables, row.blocked_in).function);
    AddIfKnown(json, "pid", thread.pid);
    AddIfKnown(json, "tid", thread.tid);
    AddIfKnown(json, "process", tables.strings[thread.process_name]);
    AddIfKnown(json, "isolate", tables.strings[tables.isolates[row.waker.isolate].name]);
    if (row.waker.stack != 0) {
      const CodeName code = NameOfFunction(tables, OwnFunctions(tables, row.waker.stack).front());
      AddCode(json.Member("function", code.function), code);
      WriteStack(json.Key("stack"), tables, row.waker.stack);
    }
    json.EndObject();
  }
  json.EndList();
  return {};
}

}  // namespace isoprof
