#include "runtimes/v8/wasm_names.h"

#include <algorithm>

#include "runtimes/varint.h"

namespace isoprof::v8 {
namespace {

using Names = std::unordered_map<uint32_t, std::string>;

constexpr size_t kMostNames = 1'000'000;  // V8 takes no more functions
constexpr size_t kLongestName = 1024;

// A length, and that many bytes.
std::string_view TakeSized(std::string_view& bytes) {
  const uint64_t size = TakeVarint(bytes);
  const std::string_view part = bytes.substr(0, size);
  bytes.remove_prefix(part.size());
  return part;
}

void AddExports(std::string_view section, Names& names) {
  for (TakeVarint(section); !section.empty() && names.size() < kMostNames;) {
    const std::string_view name = TakeSized(section);
    const bool is_function = TakeVarint(section) == 0;
    const auto index = static_cast<uint32_t>(TakeVarint(section));
    if (is_function) names.emplace(index, name.substr(0, kLongestName));
  }
}

void AddNameSection(std::string_view section, Names& names) {
  constexpr uint64_t kOfFunctions = 1;
  TakeSized(section);
  while (!section.empty()) {
    const uint64_t kind = TakeVarint(section);
    std::string_view part = TakeSized(section);
    if (kind != kOfFunctions) continue;
    for (TakeVarint(part); !part.empty() && names.size() < kMostNames;) {
      const auto index = static_cast<uint32_t>(TakeVarint(part));
      names[index] = TakeSized(part).substr(0, kLongestName);
    }
  }
}

}  // namespace

Names ReadWasmNames(TargetMemory& memory, uint64_t address, uint64_t size) {
  constexpr uint64_t kCustom = 0;
  constexpr uint64_t kExports = 7;
  Names names;
  for (uint64_t at = 8; at < size;) {
    const std::string start = memory.Bytes(address + at, std::min<uint64_t>(size - at, 16));
    std::string_view rest = start;
    const uint64_t kind = TakeVarint(rest);
    const uint64_t length = TakeVarint(rest);
    at += start.size() - rest.size();
    if (start.empty() || length > size - at) break;
    if (kind == kExports) AddExports(memory.Bytes(address + at, length), names);
    if (kind == kCustom && rest.starts_with("\4name"))
      AddNameSection(memory.Bytes(address + at, length), names);
    at += length;
  }
  return names;
}

}  // namespace isoprof::v8
