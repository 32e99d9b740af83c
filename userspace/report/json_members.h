// Builds the JSON that --json prints.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/records.h"
#include "report/json.h"

namespace isoprof {

inline std::string JsonQuote(std::string_view text) {
  std::string out;
  AppendJsonString(out, text);
  return out;
}

inline std::string_view KindName(FrameKind kind) {
  constexpr std::string_view kNames[] = {"native", "kernel", "jit", "interpreted", "marker"};
  return kNames[static_cast<size_t>(kind)];
}

// Gathers the members of an object, or the items of a list.
class JsonMembers {
 public:
  explicit JsonMembers(std::string_view separator = ", ") : separator_(separator) {}

  void Add(std::string_view json) { text_.append(text_.empty() ? "" : separator_) += json; }
  void Add(std::string_view key, std::string_view json) {
    Add(JsonQuote(key));
    text_.append(": ") += json;
  }
  void AddText(std::string_view key, std::string_view text) {
    if (!text.empty()) Add(key, JsonQuote(text));
  }
  void AddId(std::string_view key, uint32_t id) {
    if (id != 0) Add(key, std::to_string(id));
  }
  void AddSeconds(std::string_view key, int64_t nanoseconds) {
    Add(key, fmt::format("{}", static_cast<double>(nanoseconds) / 1e9));
  }
  std::string Within(std::string_view open, std::string_view close) const {
    return std::string(open).append(text_).append(close);
  }

 private:
  std::string_view separator_;
  std::string text_;
};

}  // namespace isoprof
