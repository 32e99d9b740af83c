// How the JSON of `report` and of `diff` spells what the two have in common.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/records.h"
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

}  // namespace isoprof
