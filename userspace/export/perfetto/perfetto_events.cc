#include "export/perfetto/perfetto_events.h"

#include <cmath>

#include "export/perfetto/perfetto_samples.h"

namespace isoprof {
namespace {

using perfetto::EventType;
using TrackEventBuilder = Builder<perfetto::TrackEvent>;
using AnnotationBuilder = Builder<perfetto::Annotation>;

// Perfetto drops a slice that is nested more deeply.
constexpr size_t kMaxSliceDepth = 250;

template <typename Fill>
void WriteTrackEvent(PerfettoOutput& out, PerfettoOutput::Uuid track, EventType type,
                     int64_t time_ns, const Fill& fill) {
  out.Write<perfetto::TrackEvent>(time_ns, perfetto::Packet::kTrackEvent, [&](auto& event) {
    event.add_enum(perfetto::TrackEvent::kType, static_cast<int32_t>(type));
    event.add_uint64(perfetto::TrackEvent::kTrackUuid, track);
    fill(event);
  });
}

void AddAnnotationValue(AnnotationBuilder& out, bool value) {
  out.add_bool(perfetto::Annotation::kBool, value);
}
void AddAnnotationValue(AnnotationBuilder& out, uint64_t value) {
  out.add_uint64(perfetto::Annotation::kUint, value);
}
void AddAnnotationValue(AnnotationBuilder& out, int64_t value) {
  out.add_int64(perfetto::Annotation::kInt, value);
}
void AddAnnotationValue(AnnotationBuilder& out, std::string_view value) {
  out.add_string(perfetto::Annotation::kString, value.data(), value.size());
}
// Perfetto's database holds NaN as NULL.
void AddAnnotationValue(AnnotationBuilder& out, double value) {
  if (std::isnan(value)) return AddAnnotationValue(out, std::string_view("NaN"));
  out.add_double(perfetto::Annotation::kDouble, value);
}

template <typename Value>
void Annotate(TrackEventBuilder& event, std::string_view name, const Value& value) {
  AnnotationBuilder out(event, perfetto::TrackEvent::kAnnotation);
  out.add_string(perfetto::Annotation::kName, name.data(), name.size());
  AddAnnotationValue(out, value);
}

}  // namespace

PerfettoEvents::PerfettoEvents(const Profile& profile, const Tracks& tracks, PerfettoOutput& out)
    : profile_(profile), tracks_(tracks), out_(out) {
  const RunInfo& info = profile.info();
  const Uuid track = out_.AddTrack(0, "isoprof");
  WriteTrackEvent(out_, track, EventType::kSliceBegin, info.start_ns, [&](auto& slice) {
    slice.add_string(perfetto::TrackEvent::kName, "[recording]");
    Annotate(slice, "command", std::string_view(info.command));
    Annotate(slice, "backend", std::string_view(info.backend));
    Annotate(slice, "mode", std::string_view(info.mode == Mode::kWall ? "wall" : "cpu"));
    if (info.measure.is_time()) {
      Annotate(slice, "rate_hz", uint64_t{info.rate_hz});
    } else {
      Annotate(slice, "event", std::string_view(info.measure.event));
      Annotate(slice, "unit", info.measure.unit_name());
      Annotate(slice, "weight_of_sample", PerfettoPeriod(profile));
    }
    Annotate(slice, "samples", profile.totals().samples);
    Annotate(slice, "lost", profile.totals().lost);
    Annotate(slice, "truncated", profile.totals().truncated);
    for (size_t i = 0; i < profile.notes().size(); ++i) {
      Annotate(slice, "note_" + std::to_string(i + 1), std::string_view(profile.notes()[i]));
    }
  });
  End(track, info.end_ns);
}

void PerfettoEvents::Add(const Track& track, const Event& event) {
  switch (event.kind) {
    case EventKind::kSpan: {
      // Readers sort by time and keep the order of ties, so the end can be written at once.
      const int64_t end_ns = event.time_ns + event.duration_ns;
      const Uuid place = PlaceSpan(track, event.time_ns, end_ns);
      Write(place, EventType::kSliceBegin, event, event.unfinished ? "unfinished" : "");
      return End(place, end_ns);
    }
    case EventKind::kInstant:
    case EventKind::kFlowBegin:
    case EventKind::kFlowEnd:
      return Write(out_.Thread(track), EventType::kInstant, event);
    case EventKind::kCounter:
      return AddCounter(track, event);
    case EventKind::kAsyncBegin:
    case EventKind::kAsyncInstant:
    case EventKind::kAsyncEnd:
      return AddAsync(track, event);
  }
}

void PerfettoEvents::Add(const Loss& loss) {
  if (losses_ == 0) losses_ = out_.AddTrack(0, kLostFrame);
  WriteTrackEvent(out_, losses_, EventType::kInstant, loss.time_ns, [&](auto& instant) {
    instant.add_string(perfetto::TrackEvent::kName, kLostFrame.data(), kLostFrame.size());
    Annotate(instant, "samples", loss.samples);
    Annotate(instant, profile_.info().measure.is_time() ? "weight_ns" : "weight", loss.weight);
  });
}

std::vector<std::string> PerfettoEvents::Finish() {
  for (const auto& [key, open] : open_async_) {
    for (uint64_t i = 0; i < open.depth; ++i) End(open.track, profile_.info().end_ns, "unfinished");
  }
  if (skipped_counters_ == 0) return {};
  return {SkippedCountersWarning(skipped_counters_)};
}

PerfettoEvents::Uuid PerfettoEvents::PlaceSpan(const Track& track, int64_t begin_ns,
                                               int64_t end_ns) {
  if (track.index >= spans_.size()) spans_.resize(track.index + 1);
  auto& [ends_ns, side_tracks] = spans_[track.index];
  while (!ends_ns.empty() && ends_ns.back() <= begin_ns) ends_ns.pop_back();
  if (ends_ns.empty() || (end_ns <= ends_ns.back() && ends_ns.size() < kMaxSliceDepth)) {
    ends_ns.push_back(end_ns);
    return out_.Thread(track);
  }
  Uuid side = 0;
  if (!side_tracks.empty() && side_tracks.top().first <= begin_ns) {
    side = side_tracks.top().second;
    side_tracks.pop();
  } else {
    side = out_.AddTrack(out_.Process(track.pid), track.name + " (overlapping)");
  }
  side_tracks.emplace(end_ns, side);
  return side;
}

void PerfettoEvents::AddCounter(const Track& track, const Event& event) {
  if (!std::isfinite(event.value)) {
    ++skipped_counters_;
    return;
  }
  const std::string_view name = EventName(profile_.tables(), event);
  Uuid& counter = counters_[{{track.pid, event.stream, event.isolate}, std::string(name)}];
  if (counter == 0) {
    counter = out_.AddTrack(out_.Process(track.pid), TrackName(name, event.isolate),
                            PerfettoOutput::TrackKind::kCounter);
  }
  WriteTrackEvent(out_, counter, EventType::kCounter, event.time_ns, [&](auto& out) {
    out.add_double(perfetto::TrackEvent::kDoubleCounterValue, event.value);
  });
}

// An id has a track to itself while any of its work is open.
void PerfettoEvents::AddAsync(const Track& track, const Event& event) {
  const AsyncKey key = AsyncKeyOf(open_async_, track.pid, event);
  const auto& [pid, id, stream, isolate] = key;
  std::vector<Uuid>& free = free_async_tracks_[{pid, stream, isolate}];
  const auto [entry, is_new] = open_async_.try_emplace(key);
  OpenAsync& open = entry->second;
  if (is_new && free.empty()) {
    open.track = out_.AddTrack(out_.Process(pid), TrackName(StreamName(profile_, stream), isolate));
  } else if (is_new) {
    open.track = free.back();
    free.pop_back();
  }

  if (event.kind == EventKind::kAsyncBegin) {
    ++open.depth;
    Write(open.track, EventType::kSliceBegin, event);
  } else if (event.kind == EventKind::kAsyncEnd && open.depth != 0) {
    --open.depth;
    Write(open.track, EventType::kSliceEnd, event);
  } else {
    Write(open.track, EventType::kInstant, event,
          event.kind == EventKind::kAsyncEnd ? "begin_missing" : "");
  }
  if (open.depth != 0) return;
  free.push_back(open.track);
  open_async_.erase(entry);
}

std::string PerfettoEvents::TrackName(std::string_view name, IsolateId isolate) const {
  return isolate == 0 ? std::string(name) : tracks_.IsolateName(isolate).append(": ").append(name);
}

void PerfettoEvents::Write(Uuid track, EventType type, const Event& event, std::string_view flag) {
  using perfetto::Interned;
  const std::string_view name = EventName(profile_.tables(), event);
  const uint64_t name_iid =
      event.name != 0 ? out_.InternString(Interned::kEventName, event.name, name) : 0;
  const uint64_t stream_iid =
      out_.InternString(Interned::kCategory, event.stream, StreamName(profile_, event.stream));
  key_iids_.clear();
  for (const Argument& argument : event.arguments) {
    const std::string_view key = profile_.String(argument.key);
    key_iids_.push_back(
        out_.InternString(Interned::kAnnotationName, argument.key, key.empty() ? "unnamed" : key));
  }
  WriteTrackEvent(out_, track, type, event.time_ns, [&](auto& out) {
    // An end with a name closes only a slice of that name, and async work may end under another.
    if (type != EventType::kSliceEnd) {
      out.add_uint64(perfetto::TrackEvent::kCategoryIid, stream_iid);
      if (name_iid != 0) {
        out.add_uint64(perfetto::TrackEvent::kNameIid, name_iid);
      } else {
        out.add_string(perfetto::TrackEvent::kName, name.data(), name.size());
      }
    }
    for (size_t i = 0; i < key_iids_.size(); ++i) {
      AnnotationBuilder annotation(out, perfetto::TrackEvent::kAnnotation);
      annotation.add_uint64(perfetto::Annotation::kNameIid, key_iids_[i]);
      std::visit([&](auto value) { AddAnnotationValue(annotation, value); },
                 event.arguments[i].value);
    }
    if (event.kind == EventKind::kAsyncBegin) Annotate(out, "async_id", event.async_id);
    if (const uint64_t flow = flows_.NumberOf(profile_.tables(), event)) {
      out.add_fixed64(event.kind == EventKind::kFlowBegin
                          ? perfetto::TrackEvent::kFlowId
                          : perfetto::TrackEvent::kTerminatingFlowId,
                      flow);
    }
    if (!flag.empty()) Annotate(out, flag, true);
  });
}

void PerfettoEvents::End(Uuid track, int64_t time_ns, std::string_view flag) {
  WriteTrackEvent(out_, track, EventType::kSliceEnd, time_ns, [&](auto& out) {
    if (!flag.empty()) Annotate(out, flag, true);
  });
}

}  // namespace isoprof
