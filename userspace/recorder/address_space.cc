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
  if (const JitCode::Function* function = generated_.Find(address)) return function->start;
  if (const JitCode::Function* function = logged_ ? logged_->Find(address) : nullptr)
    return function->start;
  const Range* range = RangeAt(address);
  if (!range || !range->module || !range->module->binary) return std::nullopt;
  Binary& binary = *range->module->binary;
  const std::optional<uint64_t> own = binary.AddressOfOffset(address - range->start_of_file);
  const std::optional<uint64_t> start = own ? binary.FunctionStart(*own) : std::nullopt;
  return start ? std::optional(address - (*own - *start)) : std::nullopt;
}

bool AddressSpace::IsInsideGeneratedFunction(uint64_t address) {
  const JitCode::Function* function = logged_ ? logged_->Find(address) : nullptr;
  if (function) return function->start != address;
  const Range* range = RangeAt(address);
  const Binary* binary = range && range->module ? range->module->binary.get() : nullptr;
  const std::optional<uint64_t> own =
      binary ? binary->AddressOfOffset(address - range->start_of_file) : std::nullopt;
  return own && binary->IsGeneratedCode(*own);
}

const AddressSpace::Range* AddressSpace::RangeAt(uint64_t address) const {
  const auto next = ranges_.upper_bound(address);
  if (next == ranges_.begin() || std::prev(next)->second.end <= address) return nullptr;
  return &std::prev(next)->second;
}

bool AddressSpace::WouldFillGap(const Mapping& mapping) const {
  auto old = ranges_.upper_bound(mapping.start);
  if (RangeAt(mapping.start)) --old;
  bool has_gap = false;
  uint64_t covered = mapping.start;
  for (; old != ranges_.end() && old->first < mapping.end; ++old) {
    if (old->second.module || !mapping.path.empty()) return false;
    has_gap = has_gap || old->first > covered;
    covered = old->second.end;
  }
  return has_gap || covered < mapping.end;
}

CodeSite AddressSpace::Resolve(uint64_t address) {
  const Range* found = RangeAt(address);
  if (!found && generated_.Find(address)) return CodeSite::Of(nullptr, Arch::kUnknown);
  if (!found && look_ && address != UINT64_MAX && look_()) found = RangeAt(address);
  if (!found) return {};
  const Range& range = *found;
  if (!range.module) return CodeSite::Of(nullptr, Arch::kUnknown);
  const uint64_t offset = address - range.start_of_file;
  const Binary* binary = range.module->binary.get();
  // A runtime may map its code from a file in a format of its own.
  if (!binary && logged_ && logged_->Find(address)) return CodeSite::Of(nullptr, Arch::kUnknown);
  const std::optional<uint64_t> own = binary ? binary->AddressOfOffset(offset) : offset;
  return own ? modules_.Site(range.module, *own) : CodeSite::Of(nullptr, Arch::kUnknown);
}

}  // namespace isoprof
