// Tells namesakes apart, for the places that show a function by its name alone.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/records.h"

namespace isoprof {

// All that identifies a function.
struct CodeName {
  std::string_view function;
  std::string_view module;
  std::string_view file;
  uint32_t line = 0;
  FrameKind kind = FrameKind::kMarker;
  std::string_view signature;
  uint32_t column = 0;
  std::string_view label;  // empty unless the function has a namesake

  std::string_view Shown() const { return label.empty() ? function : label; }
};

constexpr bool IsScript(FrameKind kind) {
  return kind == FrameKind::kJit || kind == FrameKind::kInterpreted;
}

// Without its folders and version, as in libc.so.
std::string_view ModuleName(std::string_view path);

// Without its folders. A script that is built into its runtime keeps them, as in
// node:internal/timers.
std::string_view SourceName(std::string_view file);

// The label of each function: its name with the shortest suffix that no namesake shares, as in
// `add(int)` or `(anonymous) (app.js:12)`. Kernel, native and script functions are no namesakes of
// each other.
std::vector<std::string> LabelNamesakes(std::span<const CodeName> functions);

}  // namespace isoprof
