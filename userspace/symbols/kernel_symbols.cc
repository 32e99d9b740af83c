#include "symbols/kernel_symbols.h"

#include <algorithm>
#include <charconv>

#include "symbols/demangle.h"

namespace isoprof {
namespace {

// kallsyms has no sizes. Without a bound, the last function of a module would also name any
// unlisted code above it.
constexpr uint64_t kMaxFunctionSize = 256 << 10;

}  // namespace

KernelSymbols KernelSymbols::Parse(std::string_view kallsyms) {
  KernelSymbols symbols;
  while (!kallsyms.empty()) {
    std::string_view line = kallsyms.substr(0, kallsyms.find('\n'));
    kallsyms.remove_prefix(std::min(line.size() + 1, kallsyms.size()));
    uint64_t address = 0;
    const char* rest = std::from_chars(line.data(), line.data() + line.size(), address, 16).ptr;
    line.remove_prefix(rest - line.data());
    if (address == 0 || line.size() < 4 || line[0] != ' ' || line[2] != ' ') continue;
    if (line[1] != 't' && line[1] != 'T' && line[1] != 'w' && line[1] != 'W') continue;
    line.remove_prefix(3);
    const auto end = std::find_if(line.begin(), line.end(), [](char c) { return c <= ' '; });
    std::string_view name = WithoutCloneSuffix(line.substr(0, end - line.begin()));
    if (name.empty()) continue;
    if (name == "_etext" || name == "_einittext") name = {};
    symbols.entries_.push_back({address, static_cast<uint32_t>(symbols.names_.size()),
                                static_cast<uint32_t>(name.size())});
    symbols.names_ += name;
  }
  // Aliases keep their order, and Find takes the last: markers such as _stext are listed first.
  std::stable_sort(symbols.entries_.begin(), symbols.entries_.end(),
                   [](const Entry& a, const Entry& b) { return a.address < b.address; });
  return symbols;
}

std::optional<std::string_view> KernelSymbols::Find(uint64_t address) const {
  auto entry = std::partition_point(entries_.begin(), entries_.end(),
                                    [&](const Entry& e) { return e.address <= address; });
  if (entry == entries_.begin()) return std::nullopt;
  --entry;
  if (entry->name_size == 0 || address - entry->address >= kMaxFunctionSize) return std::nullopt;
  return std::string_view(names_).substr(entry->name_offset, entry->name_size);
}

}  // namespace isoprof
