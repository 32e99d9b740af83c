// How the JSON of reports, comparisons and exports spells what they have in common.
#pragma once

#include <cstdint>
#include <string_view>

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
