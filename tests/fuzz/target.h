// What the fuzzer knows of one parser. A target fails by a sanitizer's report, or by Expect.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/raw_bytes.h"

namespace isoprof::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  Seeds (*make_seeds)();
};

extern const Target kRecording, kRegion, kRing, kCapture, kExpression, kJitdump, kPerfMap,
    kChromeTrace, kDart, kElf, kPe, kMachO, kSymbol, kMachineCode, kRecipe, kV8, kHotSpot, kDartVm,
    kPython, kRuby, kLua, kLuaSource, kSourceMap, kGo, kVmFile, kFrameLayout, kPattern, kReplay;

inline void Expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "expected: %s\n", what);
  std::abort();
}

// Moves the start of `input` into `value`. What the input is too short for is zeros.
inline void TakeBytes(std::string_view& input, void* value, size_t size) {
  std::memset(value, 0, size);
  input.remove_prefix(input.copy(static_cast<char*>(value), size));
}

template <typename T>
T Take(std::string_view& input) {
  T value;
  TakeBytes(input, &value, sizeof value);
  return value;
}

}  // namespace isoprof::fuzz
