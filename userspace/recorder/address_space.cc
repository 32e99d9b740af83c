#include "recorder/address_space.h"

#include <algorithm>
#include <iterator>
#include <vector>

namespace isoprof {
namespace {

bool IsSharedMemory(const Mapping& mapping) {
  return mapping.path.starts_with("/memfd:") || mapping.path.starts_with("/dev/shm/") ||
         mapping.path.starts_with("/SYSV");
}

}  // namespace

bool Agree(const Mapping& one, const Mapping& other) {
  return one.path == other.path &&
         (one.path.empty() || (one.inode == other.inode &&
                               one.start - one.file_offset == other.start - other.file_offset));
}

std::span<const Mapping> Overlapping(std::span<const Mapping> mappings, uint64_t start,
                                     uint64_t end) {
  const auto first = std::partition_point(mappings.begin(), mappings.end(),
                                          [&](const Mapping& other) { return other.end <= start; });
  const auto last = std::partition_point(first, mappings.end(),
                                         [&](const Mapping& other) { return other.start < end; });
  return mappings.subspan(first - mappings.begin(), last - first);
}

std::pair<AddressSpace::Ranges::iterator, AddressSpace::Ranges::iterator> AddressSpace::RangesIn(
    uint64_t start, uint64_t end) {
  for (const uint64_t address : {start, end}) {
    const auto next = ranges_.lower_bound(address);
    if (next == ranges_.begin()) continue;
    Range& range = std::prev(next)->second;
    if (range.end <= address) continue;
    ranges_.emplace_hint(next, address, range);
    range.end = address;
  }
  return {ranges_.lower_bound(start), ranges_.lower_bound(end)};
}

void AddressSpace::Map(std::shared_ptr<const MappedCode> code) {
  const Mapping& mapping = code->mapping;
  if (mapping.start >= mapping.end) return;
  const auto [first, last] = RangesIn(mapping.start, mapping.end);
  // A JIT that flips the rights of its pages replaces anonymous memory with the same, and often.
  if (std::any_of(first, last,
                  [&](const auto& old) { return code->is_file() || old.second.code->is_file(); }))
    DropSites();
  ranges_.erase(first, last);
  ranges_.emplace(mapping.start, Range{mapping.end, code});
}

void AddressSpace::KeepAgreeing(std::span<const Mapping> mappings, uint64_t start, uint64_t end) {
  if (start >= end) return;
  const auto [first, last] = RangesIn(start, end);
  const std::vector<std::pair<uint64_t, Range>> before(first, last);
  ranges_.erase(first, last);
  DropSites();
  for (const auto& [from, range] : before) {
    for (const Mapping& after : Overlapping(mappings, from, range.end)) {
      if (Agree(range.code->mapping, after))
        ranges_[std::max(from, after.start)] = {std::min(range.end, after.end), range.code};
    }
  }
}

void AddressSpace::Replace(const std::shared_ptr<const MappedCode>& unopened,
                           const std::shared_ptr<const MappedCode>& code) {
  for (auto range = ranges_.lower_bound(code->mapping.start);
       range != ranges_.end() && range->first < code->mapping.end; ++range) {
    if (range->second.code == unopened) range->second.code = code;
  }
}

void AddressSpace::InheritFrom(const AddressSpace& parent) {
  ranges_ = parent.ranges_;
  DropSites();
}

const AddressSpace::Range* AddressSpace::RangeAt(uint64_t address) const {
  const auto next = ranges_.upper_bound(address);
  if (next == ranges_.begin() || std::prev(next)->second.end <= address) return nullptr;
  return &std::prev(next)->second;
}

std::shared_ptr<const MappedCode> AddressSpace::CodeAt(uint64_t address) const {
  const Range* range = RangeAt(address);
  return range ? range->code : nullptr;
}

bool AddressSpace::WouldFillGap(const Mapping& mapping) const {
  auto old = ranges_.upper_bound(mapping.start);
  if (RangeAt(mapping.start)) --old;
  bool has_gap = false;
  uint64_t covered = mapping.start;
  for (; old != ranges_.end() && old->first < mapping.end; ++old) {
    if (old->second.code->is_file() || !mapping.path.empty()) return false;
    has_gap = has_gap || old->first > covered;
    covered = old->second.end;
  }
  return has_gap || covered < mapping.end;
}

void AddressSpace::Prepare(const Tables& tables) {
  if (crowded_) {
    const std::shared_ptr<LoadedModule> module = std::exchange(crowded_, nullptr);
    if (module->is_crowded() && module->DropColdSites(tables)) ++epoch_;
  }
  if (std::exchange(seen_epoch_, epoch_) != epoch_) DropSites();
}

std::optional<uint64_t> AddressSpace::FunctionStart(uint64_t address) {
  if (const std::optional<GeneratedFunction> function = generated_.FunctionAt(address))
    return function->start;
  const CodePlace* place = At(address).place;
  if (!place || !place->facts.past_start) return std::nullopt;
  return address - *place->facts.past_start;
}

const FrameRule* AddressSpace::SpareRule(uint64_t address, bool interrupted) {
  const CodePlace* place = At(address).place;
  if (!place) return generated_.RuleAt(address);
  const InferredRules* inferred = place->facts.inferred.get();
  if (!inferred) return nullptr;
  const std::optional<FrameRule>& rule =
      interrupted ? inferred->if_interrupted : inferred->if_calling;
  return rule ? &*rule : nullptr;
}

bool AddressSpace::MayLackFramePointer(uint64_t address) {
  const CodePlace* place = At(address).place;
  return place && place->facts.inferred && !place->facts.is_generated;
}

bool AddressSpace::IsInsideGeneratedFunction(uint64_t address) {
  const std::optional<GeneratedFunction> function = generated_.FunctionAt(address);
  if (function && function->has_frameless_stubs) return function->start != address;
  const CodePlace* place = At(address).place;
  return place && place->facts.is_generated;
}

bool AddressSpace::IsSameFunction(uint64_t a, uint64_t b) {
  const auto source_at = [&](uint64_t at) {
    return generated_.FunctionAt(at).value_or(GeneratedFunction()).source;
  };
  return CodeMap::IsSameFunction(a, b) || (source_at(a) != 0 && source_at(a) == source_at(b));
}

CodeSite AddressSpace::Resolve(uint64_t address) {
  constexpr CodeSite kAnonymous{.step = CodeSite::Step::kNoRule};
  constexpr CodeSite kNotLoaded{.step = CodeSite::Step::kNotLoaded};
  const Range* range = RangeAt(address);
  if (!range) return generated_.FunctionAt(address) ? kAnonymous : CodeSite();
  if (!range->code->is_file()) return kAnonymous;
  LoadedModule* module = range->code->module();
  if (!module) return kNotLoaded;
  // A runtime may map its code from a file in a format of its own, or twice, as .NET does.
  if (module->has_trouble() &&
      (IsSharedMemory(range->code->mapping) || generated_.FunctionAt(address)))
    return kAnonymous;
  if (module->is_crowded()) crowded_ = module->shared_from_this();
  return module->SiteAt(range->code->OffsetOf(address)).value_or(kNotLoaded);
}

}  // namespace isoprof
