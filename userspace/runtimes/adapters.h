// The adapters, one file each, and the little that they share.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "runtimes/code_logs/code_log.h"
#include "runtimes/runtime.h"

namespace isoprof {

std::unique_ptr<Runtime> MakeNodeRuntime();
std::unique_ptr<Runtime> MakeDartRuntime();
std::unique_ptr<Runtime> MakeJavaRuntime();

constexpr char kHowToTurnOff[] = " (--no-runtime-flags turns this off)";

inline bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace isoprof
