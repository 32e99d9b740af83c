#include "export/chrome/chrome_output.h"

#include <algorithm>
#include <charconv>

#include "base/units.h"
#include "compat/compiler.h"
#include "report/json_keys.h"

namespace isoprof {

void WriteChromeTime(JsonWriter& json, int64_t time_ns) {
  static constexpr std::string_view kEighths[] = {"",   ".125", ".25", ".375",
                                                  ".5", ".625", ".75", ".875"};
  constexpr size_t kMostDigits = 20;
  const std::string_view eighth = kEighths[time_ns % kMicrosecond / kChromeStepNs];
  char text[kMostDigits + 4];
  char* end = std::to_chars(text, text + kMostDigits, time_ns / kMicrosecond).ptr;
  end = std::copy(eighth.begin(), eighth.end(), end);
  json.Literal({text, static_cast<size_t>(end - text)});
}

ChromeOutput::ChromeOutput(ByteSink& sink, int64_t origin_ns) : out_(sink), origin_ns_(origin_ns) {
  json_.BeginObject().Key("traceEvents").BeginList(JsonWriter::Layout::kLineEach);
}

ISOPROF_FLATTEN JsonWriter& ChromeOutput::BeginEvent(char phase, std::string_view category,
                                                     std::string_view name, const Track& track,
                                                     int64_t time_ns) {
  out_.WriteIfFull();
  ++events_;
  json_.BeginObject().Member("name", name).Member("ph", std::string_view(&phase, 1));
  json_.Member("cat", category).Member("pid", track.pid).Member("tid", track.tid);
  WriteChromeTime(json_.Key("ts"), time_ns);
  return json_;
}

Status ChromeOutput::Finish(const Profile& profile) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  json_.EndList().Key("otherData").BeginObject();
  json_.Member("command", info.command);
  json_.Member("backend", info.backend);
  json_.Member("mode", info.mode == Mode::kWall ? "wall" : "cpu");
  const WeightWriter weights(json_, info.measure);
  weights.AddMeasure();
  weights.AddRate(info);
  json_.Member("samples", totals.samples);
  json_.Member("lost", totals.lost);
  json_.Member("truncated", totals.truncated);
  json_.Key("notes").List(profile.notes());
  json_.EndObject().EndObject();
  out_.Next() += '\n';
  return out_.Finish();
}

}  // namespace isoprof
