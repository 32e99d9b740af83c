// How the JSON of reports, comparisons and exports spells what they have in common.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profile/call_tree.h"
#include "profile/profile.h"
#include "report/json_writer.h"

namespace isoprof {

inline std::string_view KindName(FrameKind kind) {
  constexpr std::string_view kNames[] = {"native", "kernel", "jit", "interpreted", "marker"};
  return kNames[static_cast<size_t>(kind)];
}

inline void AddSeconds(JsonWriter& json, std::string_view key, int64_t nanoseconds) {
  json.Member(key, static_cast<double>(nanoseconds) / 1e9);
}

// Writes a recording's weights: time as seconds under KEY_s, and any other as it is under KEY.
class WeightWriter {
 public:
  WeightWriter(JsonWriter& json, const Measure& measure) : json_(json), measure_(measure) {}

  void AddMeasure() const {
    if (measure_.is_time()) return;
    json_.Member("event", measure_.event).Member("unit", measure_.unit_name());
  }
  void AddRate(const RunInfo& info) const {
    measure_.is_time() ? json_.Member("rate_hz", info.rate_hz)
                       : json_.Member("period", info.measure.period);
  }
  void Add(std::string_view key, int64_t weight) const { AddUnder(KeyOf(key), weight); }
  void AddUnder(std::string_view key, int64_t weight) const {
    if (measure_.is_time()) return AddSeconds(json_, key, weight);
    json_.Member(key, weight);
  }
  void AddEstimate(std::string_view key, double weight) const {
    json_.Key(KeyOf(key))
        .Rounded(measure_.is_time() ? weight / 1e9 : weight, measure_.is_time() ? 9 : 0);
  }
  // Beside weights that are not time, no key ends in _s.
  void AddDuration(std::string_view key, int64_t nanoseconds) const {
    AddUnder(std::string(key) + (measure_.is_time() ? "_s" : "_ns"), nanoseconds);
  }

 private:
  std::string KeyOf(std::string_view key) const {
    return std::string(key) + (measure_.is_time() ? "_s" : "");
  }

  JsonWriter& json_;
  const Measure& measure_;
};

inline void BeginRow(JsonWriter& json, const Measure& measure, std::string_view name,
                     const Cost& cost) {
  const WeightWriter weights(json.BeginObject().Member("name", name), measure);
  weights.Add("self", cost.self);
  weights.Add("total", cost.total);
  json.Member("samples", cost.samples);
}

// An empty text or an id of 0 is unknown, and its key is left out.
inline void AddIfKnown(JsonWriter& json, std::string_view key, std::string_view text) {
  if (!text.empty()) json.Member(key, text);
}
inline void AddIfKnown(JsonWriter& json, std::string_view key, uint32_t id) {
  if (id != 0) json.Member(key, id);
}

inline void AddCode(JsonWriter& json, const CodeName& code) {
  json.Member("kind", KindName(code.kind));
  AddIfKnown(json, "module", code.module);
  AddIfKnown(json, "file", code.file);
  AddIfKnown(json, "line", code.line);
  AddIfKnown(json, "column", code.column);
  AddIfKnown(json, "signature", code.signature);
}

inline void AddArguments(JsonWriter& json, const ProfileTables& tables,
                         std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    json.Key(tables.strings[argument.key]);
    if (const auto* integer = std::get_if<int64_t>(&argument.value)) {
      json.ExactInteger(*integer);
    } else if (const auto* number = std::get_if<double>(&argument.value)) {
      json.Value(*number);
    } else {
      json.Value(std::get<std::string_view>(argument.value));
    }
  }
}

}  // namespace isoprof
