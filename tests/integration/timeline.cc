#include "tests/integration/timeline.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "compat/file.h"
#include "profile/profile.h"
#include "store/file/reader.h"

namespace isoprof::test {
namespace {

template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

template <typename Record>
Placed PlaceOf(const Profile& profile, const Record& record) {
  const Thread& thread = profile.tables().threads[record.thread];
  return {record.time_ns,
          thread.pid,
          thread.tid,
          profile.String(thread.name),
          profile.String(profile.tables().isolates[record.isolate].name),
          record.role};
}

NamedSample Named(const Profile& profile, const Sample& sample) {
  const ProfileTables& tables = profile.tables();
  FoldedStack stack{.seconds = static_cast<double>(sample.weight) / 1e9};
  std::vector<InterpretedFrame> interpreted;
  for (StackId id = sample.stack; id != 0; id = tables.stacks[id].caller) {
    for (const ProfileFrame& frame : tables.locations[tables.stacks[id].location].frames) {
      const ProfileFunction& function = tables.functions[frame.function];
      stack.frames.push_back(profile.String(function.name));
      if (function.kind == FrameKind::kInterpreted)
        interpreted.push_back(
            {stack.frames.back(), profile.String(function.file), frame.line, function.line});
    }
  }
  std::reverse(stack.frames.begin(), stack.frames.end());
  return {PlaceOf(profile, sample),
          std::move(stack),
          profile.String(sample.vm_tag),
          profile.String(sample.user_tag),
          sample.state,
          sample.pace,
          {interpreted.rbegin(), interpreted.rend()}};
}

NamedEvent Named(const Profile& profile, const Event& event) {
  NamedEvent named{PlaceOf(profile, event),
                   event.kind,
                   profile.String(event.stream),
                   event.name != 0 ? profile.String(event.name) : std::string(event.text),
                   event.time_ns + event.duration_ns,
                   event.unfinished,
                   event.value};
  for (const Argument& argument : event.arguments) {
    std::ostringstream text;
    std::visit([&](const auto& value) { text << value; }, argument.value);
    named.arguments[profile.String(argument.key)] = text.str();
  }
  return named;
}

}  // namespace

std::vector<NamedSample> Timeline::SamplesIn(const std::string& function) const {
  std::vector<NamedSample> kept;
  std::copy_if(samples.begin(), samples.end(), std::back_inserter(kept),
               [&](const NamedSample& sample) { return sample.stack.Has(function); });
  return kept;
}

std::vector<NamedEvent> Timeline::Events(const std::string& name) const {
  std::vector<NamedEvent> kept;
  std::copy_if(events.begin(), events.end(), std::back_inserter(kept),
               [&](const NamedEvent& event) { return event.name == name; });
  return kept;
}

Timeline ReadTimeline(const std::string& recording) {
  const File file = Must(File::Open(recording));
  const auto source = Must(OpenRecording(file, recording));
  const Profile profile = Must(Profile::Load(*source));
  Timeline timeline{.start_ns = profile.info().start_ns, .tallies = profile.tallies()};
  std::erase_if(timeline.tallies, [](const auto& tally) {
    return tally.second == 0 ||
           !(Matches(tally.first, "api.*") || Matches(tally.first, "timeline.*"));
  });
  const Status walked = profile.WalkInOrder(
      {.sample = [&](const Sample& sample) { timeline.samples.push_back(Named(profile, sample)); },
       .event = [&](const Event& event) { timeline.events.push_back(Named(profile, event)); }});
  if (!walked.ok()) throw std::runtime_error(walked.error().message);
  return timeline;
}

SpansByTrack ReadSpansByTrack(const std::string& trace) {
  const nlohmann::json events = nlohmann::json::parse(ReadFile(trace)).at("traceEvents");
  std::map<uint32_t, std::string> tracks;
  for (const auto& event : events) {
    if (event.at("name") == "thread_name") tracks[event.at("tid")] = event.at("args").at("name");
  }
  SpansByTrack spans;
  for (const auto& event : events) {
    // Each track starts with a span of isoprof's own.
    if (event.at("ph") != "X" || event.at("cat") == "isoprof") continue;
    ++spans[tracks.at(event.at("tid"))][event.at("name")];
  }
  return spans;
}

}  // namespace isoprof::test
