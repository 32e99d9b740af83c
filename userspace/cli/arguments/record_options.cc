#include "cli/arguments/record_options.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/values/events.h"
#include "cli/values/values.h"
#include "recorder/recorder.h"

namespace isoprof {
namespace {

// An empty one is mostly a variable that was not set.
Result<std::string> TextValue(std::string_view text) {
  if (Trim(text).empty()) return Error{"it is empty"};
  return std::string(Trim(text));
}

Setter OnceInto(std::string& value, const char* cure) {
  return [&value, cure](const std::string& text) -> Status {
    if (!value.empty()) return Error{std::string("it is given twice; ") + cure};
    return Into(value, TextValue)(text);
  };
}

Result<int64_t> WindowValue(std::string_view text) {
  ISOPROF_ASSIGN(const int64_t window_ns, ParseDuration(text));
  if (window_ns >= kSecond && window_ns <= 300 * kSecond) return window_ns;
  return Error{"'" + Printable(text) + "' is out of range: give 1s to 5m"};
}

}  // namespace

std::vector<ValueOption> TargetValueOptions(RecordArguments& record) {
  BackendOptions& sampling = record.sampling;
  sampling.rate_hz = 0;
  return {
      {"-p,--pid", "PID[,PID]", "Record running processes, not a command",
       [&record](const std::string& text) { return AddPids(text, record.pids); }},
      {"--cgroup", "PATH",
       "Record a cgroup and the groups under it: a path, a systemd unit or a container's id",
       OnceInto(sampling.scope.cgroup, "give a group above both")},
      {"--name", "GLOB", "Record the processes of this name, as in 'nginx*'; repeatable",
       [&sampling](const std::string& text) {
         return Into(sampling.scope.names.emplace_back(), TextValue)(text);
       }},
      {"-F,--rate", "HZ", "Samples a second (default 1000, and 99 with --all)",
       Into(sampling.rate_hz, RateValue)},
      {"-d,--duration", "TIME",
       "Stop recording after this long, as in 10s, 500ms or 2m; the target runs on",
       Into(record.duration_ns, DurationValue)},
      {"--backend", "NAME", "auto (default), bpf or fallback",
       Into(sampling.backend, BackendValue)},
      {"--mode", "MODE", "cpu (default), or wall to count time spent waiting too",
       Into(sampling.mode, ModeValue)},
      {"-e,--event", "EVENT",
       "cpu (default), page-faults, allocations, or a counter: cycles, instructions, cache-misses, "
       "branch-misses, minor-faults or major-faults",
       [&record](const std::string& text) -> Status {
         if (record.event != kTimeEvent)
           return Error{"it is given twice, and a recording has one event"};
         return Into(record.event, EventValue)(text);
       }},
      {"-c,--period", "N", "With --event, the events or bytes a sample, as in 64K",
       [&record](const std::string& text) { return record.period = text, Status(); }},
      {"--max-depth", "N", "The most frames kept of a stack (default 4096)",
       Into(sampling.max_depth, DepthValue)},
      {"--buffer-size", "SIZE", "Of each ring, as in 16M; raise it if samples are lost",
       Into(sampling.buffer_size, BufferSizeValue)},
  };
}

Status SettleSampling(RecordArguments& record) {
  BackendOptions& sampling = record.sampling;
  ISOPROF_ASSIGN(sampling.measure, MeasureOf(record.event, record.period));
  if (!sampling.measure.is_time() && sampling.mode == Mode::kWall)
    return Error{"--mode wall samples time, so it cannot go with --event " +
                 sampling.measure.event};
  if (!sampling.measure.is_time() && sampling.rate_hz != 0)
    return Error{"--rate is for time. With --event " + sampling.measure.event + ", give --period"};
  constexpr double kRateOfAll = 99;
  if (sampling.rate_hz == 0)
    sampling.rate_hz = sampling.scope.all ? kRateOfAll : BackendOptions().rate_hz;
  return {};
}

std::vector<ValueOption> RecordValueOptions(RecordArguments& record) {
  return {
      {"--keep-last", "TIME",
       "Keep only this much, in memory, and write it to numbered files on SIGUSR1, when a VM asks, "
       "and at the end",
       Into(record.keep_last_ns, PeriodValue)},
      {"--rotate", "TIME", "Write numbered files, one for each period of this length",
       Into(record.rotate_ns, PeriodValue)},
      {"--keep-files", "N", "Of the numbered files that it writes, remove all but the newest N",
       Into(record.keep_files, KeptFilesValue)},
      {"--on-file", "COMMAND",
       "Run this with the path of each finished file, and without root's rights",
       OnceInto(record.on_file, "put both commands into one script")},
      {"--streams", "LIST", "A VM's timeline streams: all (default), none, gc,jit or all,-gc",
       [&record](const std::string& text) -> Status {
         record.streams += (record.streams.empty() ? "" : ",") + text;
         if (record.streams.size() > kMaxStreamListBytes)
           return Error{"the list is longer than " + FormatSize(kMaxStreamListBytes)};
         return {};
       }},
  };
}

std::vector<ValueOption> TopValueOptions(TopArguments& top) {
  return {
      {"--by", "WHAT",
       "function, isolate, process, thread, cgroup or title (default: functions, and in plain text "
       "the first three)",
       Into(top.by, TopGroupValue)},
      {"--window", "TIME", "Show this much of the past (default 5s)",
       Into(top.window_ns, WindowValue)},
      {"-n,--limit", "N", "In plain text, the N heaviest rows of a table; 0 shows all (default 10)",
       Into(top.limit, LimitValue)},
  };
}

}  // namespace isoprof
