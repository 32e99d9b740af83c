#include "profile/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/text.h"

namespace isoprof {
namespace {

// From the plainest to the most exact.
enum class Suffix : uint8_t { kSignature, kModule, kLine, kColumn, kPath };

// Empty if the function lacks what this suffix needs.
std::string WithSuffix(const CodeName& code, Suffix suffix) {
  if (suffix == Suffix::kSignature) {
    const size_t after_return_type = code.signature.find(std::string(code.function) + "(");
    return std::string(
        code.signature.substr(after_return_type == code.signature.npos ? 0 : after_return_type));
  }
  std::string place(suffix == Suffix::kPath     ? (code.file.empty() ? code.module : code.file)
                    : suffix == Suffix::kModule ? ModuleName(code.module)
                                                : SourceName(code.file));
  if (place.empty()) return {};
  if (suffix >= Suffix::kLine && code.line != 0) place += fmt::format(":{}", code.line);
  if (suffix >= Suffix::kColumn && code.column != 0) place += fmt::format(":{}", code.column);
  return fmt::format("{} ({})", code.function, place);
}

void LabelGroup(std::span<const CodeName> functions, std::span<const size_t> group,
                std::vector<std::string>& labels) {
  for (const Suffix suffix :
       {Suffix::kSignature, Suffix::kModule, Suffix::kLine, Suffix::kColumn, Suffix::kPath}) {
    std::unordered_map<std::string, std::vector<size_t>> holders;
    for (const size_t at : group) holders[WithSuffix(functions[at], suffix)].push_back(at);
    for (const auto& [label, those] : holders) {
      if (those.size() == 1 && labels[those[0]].empty()) labels[those[0]] = label;
    }
  }
  size_t count = 0;
  for (const size_t at : group) {
    if (labels[at].empty() && ++count > 1)
      labels[at] = fmt::format("{} #{}", functions[at].function, count);
  }
}

// The loader has its own _start and string functions. A stray sample in one of them must not
// rename the program's.
bool IsInLoader(const CodeName& code) { return BaseName(code.module).starts_with("ld-"); }

}  // namespace

std::string_view ModuleName(std::string_view path) {
  const std::string_view name = BaseName(path);
  const size_t version = name.find(".so.");
  return version == name.npos ? name : name.substr(0, version + 3);
}

std::string_view SourceName(std::string_view file) {
  return file.starts_with("node:") || file.starts_with('<') ? file : BaseName(file);
}

std::vector<std::string> LabelNamesakes(std::span<const CodeName> functions) {
  const auto key = [&](size_t at) {
    const CodeName& code = functions[at];
    return std::pair(code.function, IsScript(code.kind) ? FrameKind::kJit : code.kind);
  };
  std::vector<size_t> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return key(a) < key(b); });

  std::vector<std::string> labels(functions.size());
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    last = std::find_if(first, order.end(), [&](size_t at) { return key(at) != key(*first); });
    if (last - first == 1) continue;
    LabelGroup(functions, {first, last}, labels);
    const auto is_outside = [&](size_t at) { return !IsInLoader(functions[at]); };
    if (std::count_if(first, last, is_outside) == 1)
      labels[*std::find_if(first, last, is_outside)].clear();
  }
  return labels;
}

}  // namespace isoprof
