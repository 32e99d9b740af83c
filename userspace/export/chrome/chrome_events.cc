#include "export/chrome/chrome_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "report/json_keys.h"

namespace isoprof {
namespace {

int64_t RoundToStep(int64_t time_ns) { return time_ns - time_ns % kChromeStepNs; }

}  // namespace

void ChromeEvents::Add(const Track& track, const Event& event) {
  switch (event.kind) {
    case EventKind::kSpan:
      return AddSpan(track, event);
    case EventKind::kInstant:
      // DevTools knows only the older, upper-case phase.
      return End(Begin('I', track, event).Member("s", "t"), event);
    case EventKind::kCounter:
      return AddCounter(track, event);
    case EventKind::kAsyncBegin:
    case EventKind::kAsyncInstant:
    case EventKind::kAsyncEnd:
      return AddAsync(track, event);
    case EventKind::kFlowBegin:
    case EventKind::kFlowEnd:
      return AddFlow(track, event);
  }
}

// Viewers draw an arrow between two slices, so each end gets one of its own.
void ChromeEvents::AddFlow(const Track& track, const Event& event) {
  Event slice = event;
  slice.duration_ns = kChromeStepNs;
  AddSpan(track, slice);
  const uint64_t number = flows_.NumberOf(profile_.tables(), event);
  if (number == 0) return;
  // They pair by name as well as by id, and the two ends may differ in theirs.
  out_.BeginEvent(event.kind == EventKind::kFlowBegin ? 's' : 'f',
                  StreamName(profile_, event.stream), "flow", track, out_.Rebase(event.time_ns))
      .Member("id", number)
      .Member("bp", "e")
      .Key("args")
      .BeginObject()
      .EndObject()
      .EndObject();
}

void ChromeEvents::AddSpan(const Track& track, const Event& event) {
  const int64_t begin_ns = RoundToStep(out_.Rebase(event.time_ns));
  int64_t end_ns = std::max(begin_ns, RoundToStep(out_.Rebase(event.time_ns + event.duration_ns)));
  if (track.index >= span_ends_.size()) span_ends_.resize(track.index + 1);
  std::vector<int64_t>& ends = span_ends_[track.index];
  while (!ends.empty() && ends.back() <= begin_ns) ends.pop_back();

  const int64_t uncut_end_ns = end_ns;
  if (!ends.empty()) end_ns = std::min(end_ns, ends.back());
  ends.push_back(end_ns);

  JsonWriter& json = Begin('X', track, event);
  WriteChromeTime(json.Key("dur"), end_ns - begin_ns);
  BeginArguments(json);
  if (event.unfinished) json.Member("unfinished", true);
  if (end_ns != uncut_end_ns && event.kind == EventKind::kSpan) {
    WriteChromeTime(json.Key("uncut_duration_us"), uncut_end_ns - begin_ns);
    ++cut_spans_;
  }
  EndArguments(json, event);
}

// Viewers draw each argument of a counter as a series, so only the value is one.
void ChromeEvents::AddCounter(const Track& track, const Event& event) {
  if (!std::isfinite(event.value)) {
    ++skipped_counters_;
    return;
  }
  JsonWriter& json = Begin('C', track, event);
  if (event.isolate != 0) {
    // A counter belongs to its process, whatever its tid, and isolates may share a name.
    json.Member("id", fmt::format("{} #{}", tracks_.IsolateName(event.isolate), event.isolate));
  }
  BeginArguments(json).Member("value", event.value).EndObject().EndObject();
}

void ChromeEvents::AddAsync(const Track& track, const Event& event) {
  const AsyncKey key = AsyncKeyOf(open_async_, track.pid, event);
  const int64_t time_ns = out_.Rebase(event.time_ns);
  if (event.kind == EventKind::kAsyncInstant) {
    return End(BeginAsync('n', key, EventName(profile_.tables(), event), track, time_ns), event);
  }
  if (event.kind == EventKind::kAsyncBegin) {
    open_async_[key].push_back({std::string(EventName(profile_.tables(), event)), track.index});
    return End(BeginAsync('b', key, EventName(profile_.tables(), event), track, time_ns), event);
  }
  const auto open = open_async_.find(key);
  if (open == open_async_.end()) {
    JsonWriter& json = BeginAsync('n', key, EventName(profile_.tables(), event), track, time_ns);
    return EndArguments(BeginArguments(json).Member("begin_missing", true), event);
  }
  // Viewers pair by name as well as by id.
  End(BeginAsync('e', key, open->second.back().name, track, time_ns), event);
  open->second.pop_back();
  if (open->second.empty()) open_async_.erase(open);
}

std::vector<std::string> ChromeEvents::Finish(int64_t end_ns) {
  for (const auto& [key, nested] : open_async_) {
    for (auto open = nested.rbegin(); open != nested.rend(); ++open) {
      JsonWriter& json = BeginAsync('e', key, open->name, tracks_.all()[open->track], end_ns);
      EndArguments(BeginArguments(json).Member("unfinished", true), {});
    }
  }
  std::vector<std::string> warnings;
  if (cut_spans_ != 0) {
    warnings.push_back(
        "spans cut short in the trace, because they outlast the span that they begin in: " +
        FormatCount(cut_spans_) + "; use async events for work that overlaps");
  }
  if (skipped_counters_ != 0) warnings.push_back(SkippedCountersWarning(skipped_counters_));
  return warnings;
}

JsonWriter& ChromeEvents::Begin(char phase, const Track& track, const Event& event) {
  return out_.BeginEvent(phase, StreamName(profile_, event.stream),
                         EventName(profile_.tables(), event), track, out_.Rebase(event.time_ns));
}

JsonWriter& ChromeEvents::BeginAsync(char phase, const AsyncKey& key, std::string_view name,
                                     const Track& track, int64_t time_ns) {
  const auto& [pid, id, stream, isolate] = key;
  // Not every viewer honours `scope` or `id2`, so the id itself keeps isolates apart.
  return out_.BeginEvent(phase, StreamName(profile_, stream), name, track, time_ns)
      .Member("id", fmt::format("0x{:x}{:08x}{:016x}", pid, isolate, id));
}

void ChromeEvents::EndArguments(JsonWriter& json, const Event& event) const {
  AddArguments(json, profile_.tables(), event.arguments);
  json.EndObject().EndObject();
}

}  // namespace isoprof
