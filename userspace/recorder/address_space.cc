#include "recorder/address_space.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace isoprof {

void AddressSpace::SplitAt(uint64_t address) {
  const auto next = ranges_.lower_bound(address);
  if (next == ranges_.begin()) return;
  Range& range = std::prev(next)->second;
  if (range.end <= address) return;
  ranges_.emplace_hint(next, address, range);
  range.end = address;
}

void AddressSpace::Map(const Mapping& mapping, std::shared_ptr<LoadedModule> module) {
  if (mapping.start >= mapping.end) return;
  SplitAt(mapping.start);
  SplitAt(mapping.end);
  const auto first = ranges_.lower_bound(mapping.start);
  const auto last = ranges_.lower_bound(mapping.end);
  // A JIT that flips the rights of its pages replaces anonymous memory with the same, and often.
  if (std::any_of(first, last, [&](const auto& old) { return module || old.second.module; }))
    ForgetSites();
  ranges_.erase(first, last);
  ranges_[mapping.start] = {mapping.end, mapping.start - mapping.file_offset, std::move(module)};
}

void AddressSpace::Clear() {
  ranges_.clear();
  generated_ = {};
  ForgetSites();
}

void AddressSpace::InheritFrom(const AddressSpace& parent) {
  ranges_ = parent.ranges_;
  ForgetSites();
}

std::optional<uint64_t> AddressSpace::FunctionStart(uint64_t address) {
  const JitCode::Function* function = generated_.Find(address);
  return function ? std::optional(function->start) : std::nullopt;
}

CodeSite AddressSpace::Resolve(uint64_t address) {
  const auto next = ranges_.upper_bound(address);
  if (next == ranges_.begin() || std::prev(next)->second.end <= address) {
    return generated_.Find(address) ? CodeSite::Of(nullptr, Arch::kUnknown) : CodeSite();
  }
  const Range& range = std::prev(next)->second;
  if (!range.module) return CodeSite::Of(nullptr, Arch::kUnknown);
  const uint64_t offset = address - range.start_of_file;
  const Binary* binary = range.module->binary.get();
  const std::optional<uint64_t> own = binary ? binary->AddressOfOffset(offset) : offset;
  return own ? modules_.Site(range.module, *own) : CodeSite::Of(nullptr, Arch::kUnknown);
}

}  // namespace isoprof
