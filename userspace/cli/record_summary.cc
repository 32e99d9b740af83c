#include "cli/record_summary.h"

#include <cmath>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "export/export.h"
#include "report/tally_text.h"

namespace isoprof {
namespace {

// A generous bound on what a process uses before the fallback can sample it.
constexpr int64_t kStartUpTime = 30 * kMillisecond;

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

std::string DescribeSamples(const RunInfo& info, const ProfileTotals& totals) {
  std::string text = FormatCount(totals.samples) + ", " + FormatCount(totals.lost) + " lost";
  if (totals.lost > 0) {
    text += " (" + Share(totals.lost, totals.samples + totals.lost) +
            "; raise --buffer-size or lower --rate)";
  }
  if (totals.samples > 0 && info.mode == Mode::kCpu && info.cpu_time_ns > 0) {
    const double rate = static_cast<double>(totals.samples) * kSecond / info.cpu_time_ns;
    text += "; " + FormatCount(std::llround(rate)) + " a second of CPU time";
  }
  return text;
}

std::string DescribeTime(const RunInfo& info, const ProfileTotals& totals) {
  const std::string sampled = FormatDuration(totals.weight_ns) + " sampled";
  if (info.mode != Mode::kCpu || info.cpu_time_ns <= 0) return sampled;
  return sampled + " of " + FormatDuration(info.cpu_time_ns) + " used (" +
         Share(totals.weight_ns, info.cpu_time_ns) + ")";
}

std::string ExplainNoSamples(const RunInfo& info, bool registered_only) {
  if (registered_only) {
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
  const int64_t starting_ns = kStartUpTime * static_cast<int64_t>(1 + progress.handovers);
  const int64_t due = (info.cpu_time_ns - starting_ns) / (kSecond / info.rate_hz);
  if (taken > 5 || due < 10 + 50 * taken) return {};
  return Error{
      "the target used " + FormatDuration(info.cpu_time_ns) +
      " of CPU time, and next to none was sampled. Without BPF, isoprof cannot reach a program "
      "that is static or setuid, has a cleared environment, or keeps the signal from it. "
      "Run isoprof with sudo and the bpf backend"};
}

std::string SummarizeBriefly(const Written& written, const std::string& why) {
  const Profile& profile = written.profile;
  std::string paths;
  for (const Output& output : written.outputs) paths += (paths.empty() ? "" : ", ") + output.path;
  return Printable(
      "wrote " + paths + ": " + FormatDuration(profile.info().end_ns - profile.info().start_ns) +
      ", " + Counted(profile.totals().samples, "sample") + ", " +
      FormatCount(profile.totals().lost) + " lost" + (why.empty() ? "" : " (" + why + ")"));
}

std::string Summarize(const Written& written, bool registered_only) {
  const Profile& profile = written.profile;
  RunInfo info = profile.info();
  // The time of the other threads would pass for missing samples.
  if (registered_only) info.cpu_time_ns = 0;
  const ProfileTotals& totals = profile.totals();
  std::string text = "recorded " + FormatDuration(info.end_ns - info.start_ns) + " with the " +
                     info.backend + " backend at " + FormatCount(info.rate_hz) + " Hz";
  text += Row("samples", DescribeSamples(info, totals));
  text += Row(info.mode == Mode::kCpu ? "CPU time" : "time", DescribeTime(info, totals));
  if (totals.samples > 0) {
    text += Row("stacks", Share(totals.samples - totals.truncated, totals.samples) + " whole, " +
                              Share(totals.named, totals.samples) + " named");
  } else if (totals.lost == 0) {
    text += Row("note", ExplainNoSamples(info, registered_only));
  }
  if (info.backend == "fallback" && info.mode == Mode::kCpu && totals.samples > 0 &&
      totals.weight_ns + totals.lost_weight_ns < (info.cpu_time_ns - kStartUpTime) / 10 * 9) {
    text += Row("note", kWhatTheFallbackMisses);
  }
  if (const size_t isolates = profile.tables().isolates.size() - 1; isolates + totals.events > 0) {
    text += Row("timeline", Counted(totals.events, "event") + ", " + Counted(isolates, "isolate"));
  }
  const char* label = "counted";
  for (const std::string& line : DescribeTallies(profile))
    text += Row(std::exchange(label, ""), line);
  for (const std::string& note : profile.notes()) text += Row("note", note);
  for (const std::string& warning : written.warnings) text += Row("note", warning);
  for (const Output& output : written.outputs) {
    text += Row("wrote", output.path + " (" + FormatSize(output.size) + ")");
    text += Row("", HowToOpen(output.format, output.path));
  }
  return text;
}

}  // namespace isoprof
