#include "export/chrome/chrome.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "export/chrome/chrome_events.h"
#include "export/chrome/chrome_output.h"
#include "export/chrome/chrome_samples.h"
#include "export/shared/tracks.h"
#include "profile/wakers.h"

namespace isoprof {
namespace {

constexpr std::string_view kOwnCategory = "isoprof";
// Where chrome://tracing gives up.
constexpr uint64_t kMaxViewerBytes = uint64_t{256} << 20;
constexpr uint64_t kMaxViewerEvents = 1'000'000;

// An off-CPU sample may reach back past the start of a filtered profile. Without room for it, it
// would push the rest of its track later.
Result<int64_t> FindOrigin(const Profile& profile) {
  int64_t origin_ns = profile.info().start_ns;
  if (profile.info().mode != Mode::kWall) return origin_ns;
  const auto reach_back = [&](const Sample& sample) {
    if (sample.state == ThreadState::kRunning) return;
    origin_ns = std::min(origin_ns, sample.time_ns - sample.weight);
  };
  ISOPROF_TRY(profile.Walk({.sample = reach_back}));
  return origin_ns;
}

void WriteName(ChromeOutput& out, std::string_view what, const Track& track,
               std::string_view name) {
  JsonWriter& json = out.BeginEvent('M', "__metadata", what, track, 0);
  json.Key("args").BeginObject().Member("name", name).EndObject().EndObject();
}

// Leaves the arguments open.
JsonWriter& BeginInstant(ChromeOutput& out, std::string_view name, const Track& track,
                         int64_t time_ns) {
  JsonWriter& json = out.BeginEvent('I', kOwnCategory, name, track, time_ns);
  return json.Member("s", "t").Key("args").BeginObject();
}

// DevTools tells rows apart by their titles, "NAME (ID)". A main thread whose title is that of its
// process cannot be selected, and its tables stay empty.
void WriteNames(ChromeOutput& out, const Tracks& tracks) {
  std::map<uint32_t, std::string> processes = tracks.process_names();
  for (const Track& track : tracks.all()) {
    WriteName(out, "thread_name", track, track.name);
    const auto process = track.tid == track.pid ? processes.find(track.pid) : processes.end();
    if (process != processes.end() && process->second == track.name) process->second += " process";
  }
  for (const auto& [pid, name] : processes)
    WriteName(out, "process_name", {.pid = pid, .tid = pid}, name);
}

// DevTools draws samples only as far as their process's spans reach, and may pass over a
// track that has no event. The span has a track of its own, where it does not pass for work.
void FinishSamples(ChromeSamples& samples, Tracks& tracks, ChromeOutput& out) {
  std::map<uint32_t, int64_t> ends_ns;
  for (const Track& track : tracks.all()) {
    const int64_t end_ns = samples.Finish(track);
    ends_ns[track.pid] = std::max({ends_ns[track.pid], end_ns, kChromeStartNs});
    if (end_ns == 0) continue;
    BeginInstant(out, "[end of samples]", track, end_ns).EndObject().EndObject();
  }
  for (const auto& [pid, end_ns] : ends_ns) {
    const Track& track = tracks.ForProcess(pid);
    JsonWriter& json = out.BeginEvent('X', kOwnCategory, track.name, track, kChromeStartNs);
    WriteChromeTime(json.Key("dur"), end_ns);
    json.Key("args").BeginObject().EndObject().EndObject();
  }
}

void WriteLossCount(ChromeOutput& out, const Track& track, const Loss& loss) {
  JsonWriter& json = BeginInstant(out, kLostFrame, track, out.Rebase(loss.time_ns));
  json.Member("samples", loss.samples).EndObject().EndObject();
}

// A profile in this format is drawn as time. So a sample of another event is an instant, beside a
// counter of its track's total.
void WriteCountedSample(ChromeOutput& out, const Profile& profile, const Track& track,
                        const Sample& sample, int64_t total) {
  constexpr size_t kMostFrames = 16;
  const Measure& measure = profile.info().measure;
  const int64_t time_ns = out.Rebase(sample.time_ns);
  std::vector<FunctionId> functions = OwnFunctions(profile.tables(), sample.stack);
  functions.resize(std::clamp<size_t>(functions.size(), 1, kMostFrames));
  JsonWriter& json =
      BeginInstant(out, NameOfFunction(profile.tables(), functions[0]).Shown(), track, time_ns);
  json.Member(measure.unit_name(), sample.weight).Key("stack").BeginList();
  for (const FunctionId function : functions)
    json.Value(NameOfFunction(profile.tables(), function).Shown());
  json.EndList().EndObject().EndObject();
  out.BeginEvent('C', kOwnCategory, measure.event, track, time_ns)
      .Member("id", fmt::format("{} #{}", track.name, track.index))
      .Key("args")
      .BeginObject()
      .Member(measure.unit_name(), total)
      .EndObject()
      .EndObject();
}

}  // namespace

Result<std::vector<std::string>> WriteChromeTrace(const Profile& profile, bool per_thread,
                                                  ByteSink& sink) {
  ISOPROF_ASSIGN(const int64_t origin_ns, FindOrigin(profile));
  ChromeOutput out(sink, origin_ns);
  Tracks tracks(profile, per_thread);
  ChromeSamples samples(profile, tracks, per_thread, out);
  ChromeEvents events(profile, tracks, out);

  const bool is_time = profile.info().measure.is_time();
  FlatMap<int64_t> totals;  // by track
  ProfileVisitor visitor;
  visitor.sample = [&](const Sample& sample) {
    const Track& track = tracks.For(sample.thread, sample.isolate, sample.role);
    if (is_time) return samples.Add(track, sample);
    WriteCountedSample(out, profile, track, sample, totals[track.index] += sample.weight);
  };
  visitor.event = [&](const Event& event) {
    const Track& track = tracks.For(event.thread, event.isolate, event.role);
    if (event.kind == EventKind::kSpan) samples.AddSpan(track, event);
    events.Add(track, event);
  };
  visitor.loss = [&](const Loss& loss) {
    const Track& track = tracks.ForLosses();
    if (is_time) samples.Add(track, loss);
    WriteLossCount(out, track, loss);
  };
  ISOPROF_TRY(profile.WalkInOrder(visitor));
  ISOPROF_TRY(samples.CheckSize());

  std::vector<std::string> warnings = events.Finish(out.Rebase(profile.info().end_ns));
  FinishSamples(samples, tracks, out);
  WriteNames(out, tracks);
  ISOPROF_TRY(out.Finish(profile));

  if (!is_time) {
    warnings.push_back(
        "a Chrome trace draws only time as a flame chart, so it has the samples of " +
        MeasureName(profile.info()) +
        " as instants and a running total; for a flame graph, export .html or .pb.gz");
  }
  if (samples.undrawn_ns() > profile.totals().weight / 100) {
    warnings.push_back(FormatDuration(samples.undrawn_ns()) + " of the " +
                       FormatDuration(profile.totals().weight) +
                       " sampled is not drawn in the trace, because its spans have no room for it; "
                       "take totals from `isoprof report`, or record at a higher --rate");
  }
  if (out.size() > kMaxViewerBytes || out.events() > kMaxViewerEvents) {
    warnings.push_back(
        "the trace has " + FormatCount(out.events()) + " events in " + FormatSize(out.size()) +
        ", more than chrome://tracing can load; export a .pftrace for ui.perfetto.dev, or "
        "a part of it with --from and --to");
  }
  return warnings;
}

}  // namespace isoprof
