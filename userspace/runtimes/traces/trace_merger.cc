#include "runtimes/traces/trace_merger.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace isoprof {
namespace {

// Returns false if none of it lies within the options' times.
bool Send(const TraceEvent& read, const MergeOptions& options, Tables& tables) {
  const int64_t begin_ns = std::max(read.time_ns, options.begin_ns);
  const int64_t end_ns =
      read.unfinished ? options.end_ns : std::min(read.time_ns + read.duration_ns, options.end_ns);
  if (end_ns < begin_ns || (read.unfinished && read.time_ns + read.duration_ns < begin_ns))
    return false;
  std::vector<Argument> arguments;
  for (const auto& [key, value] : read.arguments) {
    arguments.push_back({tables.String(key)});
    std::visit([&](const auto& held) { arguments.back().value = held; }, value);
  }
  // The last of several categories is the most telling.
  const std::vector<std::string_view> categories = Split(read.category, ",");
  // Names may be one-offs, and the table of strings must not grow without end.
  constexpr size_t kMaxRemembered = 600'000;
  const bool as_text = tables.size() > kMaxRemembered;
  tables.sink().OnEvent({.kind = read.kind,
                         .unfinished = read.unfinished,
                         .time_ns = begin_ns,
                         .duration_ns = end_ns - begin_ns,
                         .thread = options.thread_of(read.pid, read.tid, {}),
                         .stream = tables.String(categories.empty() ? "trace" : categories.back()),
                         .name = as_text ? 0 : tables.String(read.name),
                         .text = as_text ? std::string_view(read.name) : "",
                         .async_id = read.async_id,
                         .value = read.value,
                         .arguments = arguments});
  return true;
}

}  // namespace

Result<TraceEnd::How> MergeTrace(const File& file, const MergeOptions& options, Tables& tables) {
  uint64_t inside = 0;
  uint64_t outside = 0;
  const Result<TraceEnd> end = ReadChromeTrace(file, [&](TraceEvent event) {
    event.time_ns -= options.clock_offset_ns;
    if (options.wants && !options.wants(event)) return;
    if (!event.is_metadata) {
      ++(Send(event, options, tables) ? inside : outside);
    } else if (event.name == "thread_name") {
      options.thread_of(event.pid, event.tid, event.Text("name"));
    }
  });
  const std::string path = Printable(file.path());
  const bool is_users = options.is_users;
  if (!end.ok()) {
    const Error error{"cannot merge " + path + ": " + end.error().message};
    if (is_users) tables.Note(error.message);
    return error;
  }
  Status status;
  if (end->how == TraceEnd::How::kDamaged) {
    status = Error{path + " is not valid UTF-8 JSON at byte " + FormatCount(end->offset) +
                   ", and was merged only up to there"};
    tables.Note(status.error().message);
  }
  if (end->how == TraceEnd::How::kCutOff && is_users)
    tables.Note(path + " is cut off; its whole events were merged");
  if (end->bad_events != 0) tables.Tally("trace.bad_events", end->bad_events);
  if (is_users && outside != 0) tables.Tally("trace.events_outside_recording", outside);
  if (is_users && inside == 0) {
    tables.Note("no event of " + path +
                " lies within the recording; its times must be microseconds of CLOCK_MONOTONIC");
  }
  ISOPROF_TRY(status);
  return end->how;
}

}  // namespace isoprof
