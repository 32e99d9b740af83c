#include "cli/record/record_summary.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "export/export.h"
#include "report/names_text.h"
#include "report/tally_text.h"

namespace isoprof {
namespace {

// A generous bound on what a process uses before the fallback can sample it.
constexpr int64_t kStartUpTime = 30 * kMillisecond;
// A virtual machine may count the time for which its host stalls it as a process's own.
constexpr int64_t kStallOfHost = 100 * kMillisecond;

constexpr char kWhatTheFallbackMisses[] =
    "the fallback misses threads and processes that live for about a period or less, work in "
    "bursts under 0.1 ms, and programs that cannot be preloaded; BPF sees them";

std::string Row(std::string label, const std::string& text) {
  constexpr size_t kLabelWidth = 10;
  label.resize(kLabelWidth, ' ');
  return "\n  " + label + Printable(text);
}

std::string Counted(uint64_t count, const std::string& noun) {
  return FormatCount(count) + " " + noun + (count == 1 ? "" : "s");
}

template <typename T>
std::string Share(T part, T whole) {
  return FormatShare(static_cast<double>(part), static_cast<double>(whole));
}

std::string DescribeSamples(const RunInfo& info, const RunTotals& totals) {
  std::string text = FormatCount(totals.samples) + ", " + FormatCount(totals.lost) + " lost";
  if (totals.lost > 0) {
    text += " (" + Share(totals.lost, totals.samples + totals.lost) +
            (info.measure.is_time() ? "; raise --buffer-size or lower --rate)"
                                    : "; raise --buffer-size or --period)");
  }
  if (totals.samples > 0 && info.mode == Mode::kCpu && info.cpu_time_ns > 0) {
    const double rate = static_cast<double>(totals.samples) * kSecond / info.cpu_time_ns;
    text += "; " + FormatCount(std::llround(rate)) + " a second of CPU time";
  }
  return text;
}

std::string DescribeTime(const RunInfo& info, const RunTotals& totals) {
  const std::string sampled = FormatDuration(totals.weight) + " sampled";
  if (info.mode != Mode::kCpu || info.cpu_time_ns <= 0) return sampled;
  return sampled + " of " + FormatDuration(info.cpu_time_ns) + " used (" +
         Share(totals.weight, info.cpu_time_ns) + ")";
}

std::string WeightRows(const RunInfo& info, const RunTotals& totals) {
  const Measure& measure = info.measure;
  if (measure.is_time())
    return Row(info.mode == Mode::kCpu ? "CPU time" : "time", DescribeTime(info, totals));
  std::string text = Row(measure.event == kFaultsEvent        ? "touched"
                         : measure.event == kAllocationsEvent ? "allocated"
                                                              : "events",
                         measure.Format(totals.weight));
  if (totals.resident.is_known()) text += Row("resident", totals.resident.Describe());
  const std::string doubt =
      totals.resident.Disagreement(totals.weight + totals.lost_weight, measure.period);
  return doubt.empty() ? text : text + Row("note", doubt);
}

std::string ExplainNoSamples(const RunInfo& info, const BackendOptions& sampling) {
  if (info.measure.event == kAllocationsEvent) {
    return "no samples: this event takes a VM that calls isoprof_allocation, for at least a period "
           "of bytes. For any other program, use --event page-faults";
  }
  if (!info.measure.is_time())
    return "no samples: the target had less than a period of " + info.measure.event +
           ". Lower --period";
  if (!sampling.scope.names.empty()) {
    return "no samples: no process of that name took CPU time. A name is one that `ps -e` shows, "
           "and not a path, a title or a list";
  }
  if (sampling.registered_only) {
    return "no samples: no thread that a VM has registered ran. Leave out --registered-only to "
           "sample every thread";
  }
  // A few periods can pass without a tick by chance.
  constexpr int64_t kPeriodsThatMayBeMissed = 10;
  const int64_t period_ns = info.rate_hz > 0 ? kSecond / info.rate_hz : 0;
  if (info.cpu_time_ns > kPeriodsThatMayBeMissed * period_ns) {
    if (info.backend == "fallback") return std::string("no samples: ") + kWhatTheFallbackMisses;
    return "no samples, although the target used CPU time. Run `isoprof doctor`";
  }
  return "no samples: one is taken for each " + FormatDuration(period_ns) +
         " of CPU time, and the target was too brief or was waiting. Give it more work, or raise "
         "--rate";
}

// Empty if the fallback did not run.
std::string DescribeCost(const RunInfo& info, const RunTotals& totals) {
  const auto tally = totals.tallies.find("fallback.cost_us");
  if (tally == totals.tallies.end()) return {};
  const auto cost_ns =
      static_cast<int64_t>(std::min<uint64_t>(tally->second, INT64_MAX / 2 / kMicrosecond)) *
      kMicrosecond;
  std::string text = FormatDuration(cost_ns) + " of CPU time in the target went to sampling (" +
                     Share(cost_ns, info.end_ns - info.start_ns) + " of a core";
  // The time that the target used is given without the cost.
  if (info.cpu_time_ns > 0)
    text += ", " + Share(cost_ns, cost_ns + info.cpu_time_ns) + " of all that it used";
  return text + ")";
}

std::string NoteRows(const Written& written) {
  const RunTotals& totals = written.totals;
  std::string text;
  for (const std::string& note : totals.first_notes) text += Row("note", note);
  if (totals.notes == totals.first_notes.size()) return text;
  const auto recording =
      std::find_if(written.outputs.begin(), written.outputs.end(),
                   [](const Output& output) { return output.format == Format::kRecording; });
  return text +
         Row("note", "and " + FormatCount(totals.notes - totals.first_notes.size()) + " more; " +
                         (recording == written.outputs.end()
                              ? "add -o NAME.isoprof to keep them all"
                              : "`" + HowToOpen(recording->format, recording->path) +
                                    " --json` gives them all"));
}

}  // namespace

std::string DescribeProgress(int64_t elapsed_ns, const RecorderProgress& progress) {
  std::string text = "isoprof: recording for " + FormatDuration(elapsed_ns) + ", " +
                     FormatCount(progress.samples) + " samples";
  if (progress.lost > 0) text += ", " + FormatCount(progress.lost) + " lost";
  if (progress.truncated > 0) text += ", " + FormatCount(progress.truncated) + " truncated";
  return text + " (Ctrl-C ends it)";
}

Status CheckSomethingWasSampled(const RunInfo& info, const RecorderProgress& progress) {
  if (info.backend != "fallback") return {};
  // A launcher such as env may get a sample or two before it starts what cannot be reached.
  const auto taken = static_cast<int64_t>(progress.samples + progress.lost);
  const int64_t starting_ns = kStartUpTime * static_cast<int64_t>(1 + progress.handovers) +
                              (progress.handovers != 0 ? kStallOfHost : 0);
  const int64_t due = (info.cpu_time_ns - starting_ns) / (kSecond / info.rate_hz);
  if (taken > 5 || due < 10 + 50 * taken) return {};
  const std::string what = "the target used " + FormatDuration(info.cpu_time_ns) +
                           " of CPU time, and next to none was sampled";
  if (!progress.handover_trouble.empty()) return Error{what + ": " + progress.handover_trouble};
  return Error{what +
               ". Without BPF, isoprof cannot reach a program that is static or setuid, has a "
               "cleared environment, or keeps the signal from it. Run isoprof with sudo and the "
               "bpf backend"};
}

std::string SummarizeBriefly(const Written& written) {
  const RunTotals& totals = written.totals;
  std::string paths;
  for (const Output& output : written.outputs) paths += (paths.empty() ? "" : ", ") + output.path;
  return Printable("wrote " + paths + ": " +
                   FormatDuration(totals.info.end_ns - totals.info.start_ns) + ", " +
                   Counted(totals.samples, "sample") + ", " + FormatCount(totals.lost) + " lost" +
                   (written.why.empty() ? "" : " (" + written.why + ")"));
}

std::string Summarize(const Written& written, const BackendOptions& sampling) {
  const RunTotals& totals = written.totals;
  RunInfo info = totals.info;
  // The time of the other threads would pass for missing samples.
  if (sampling.registered_only || !info.measure.is_time()) info.cpu_time_ns = 0;
  std::string text = "recorded " + FormatDuration(info.end_ns - info.start_ns) + " with the " +
                     info.backend +
                     (info.measure.is_time() ? " backend at " + FormatCount(info.rate_hz) + " Hz"
                                             : " backend: " + info.measure.Describe());
  text += Row("samples", DescribeSamples(info, totals));
  text += WeightRows(info, totals);
  if (const std::string cost = DescribeCost(info, totals); !cost.empty()) text += Row("cost", cost);
  if (totals.samples > 0) {
    text +=
        Row("stacks", Share(totals.samples - totals.truncated, totals.samples) + " whole, " +
                          Share(totals.frames.named, totals.frames.frames) + " of frames named");
    const char* label = "unnamed";
    for (const std::string& line : DescribeUnnamed(totals.frames))
      text += Row(std::exchange(label, ""), line);
  } else if (totals.lost == 0) {
    text += Row("note", ExplainNoSamples(info, sampling));
  }
  if (info.backend == "fallback" && info.mode == Mode::kCpu && totals.samples > 0 &&
      totals.weight + totals.lost_weight < (info.cpu_time_ns - kStartUpTime) / 10 * 9) {
    text += Row("note", kWhatTheFallbackMisses);
  }
  if (totals.isolates > 0 || (totals.events > 0 && !totals.resident.is_known())) {
    text += Row("timeline",
                Counted(totals.events, "event") + ", " + Counted(totals.isolates, "isolate"));
  }
  const char* label = "counted";
  for (const std::string& line : DescribeTallies(totals.tallies))
    text += Row(std::exchange(label, ""), line);
  text += NoteRows(written);
  for (const std::string& warning : written.warnings) text += Row("note", warning);
  for (const Output& output : written.outputs) {
    text += Row("wrote", output.path + " (" + FormatSize(output.size) + ")");
    text += Row("", HowToOpen(output.format, output.path));
  }
  return text;
}

}  // namespace isoprof
