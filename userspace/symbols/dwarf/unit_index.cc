#include "symbols/dwarf/unit_index.h"

#include <dwarf.h>

#include <algorithm>

#include "symbols/dwarf/code_ranges.h"

namespace isoprof {

UnitIndex::UnitIndex(const DwarfUnit& unit) {
  // Entries that are nested deeper are ignored, which bounds the work of a lookup.
  constexpr size_t kMaxEntryDepth = 256;
  std::vector<Surroundings> open(1);
  for (auto entry = unit.Entry(unit.root); entry; entry = unit.Entry(entry->next)) {
    if (entry->tag == 0) {
      open.pop_back();
    } else {
      const Surroundings inside =
          open.size() > kMaxEntryDepth ? open.back() : Add(*entry, open.back());
      if (entry->has_children) open.push_back(inside);
    }
    if (open.size() <= 1) break;
  }
  code_.Seal();
}

UnitIndex::Surroundings UnitIndex::Add(const DwarfEntry& entry, Surroundings around) {
  const bool is_function = entry.tag == DW_TAG_subprogram;
  if (is_function) around.call.reset();
  // Calls inside a discarded function keep offsets that look like addresses, so they need a caller.
  if (is_function || (entry.tag == DW_TAG_inlined_subroutine && around.call)) {
    const auto call = static_cast<uint32_t>(calls_.size());
    if (AddCodeRanges(entry, call, code_)) {
      calls_.push_back({entry.offset, around.call});
      around.call = call;
    }
  }
  if ((entry.tag == DW_TAG_call_site || entry.tag == DW_TAG_GNU_call_site) && around.call)
    AddCallSite(entry, *around.call);
  if (is_function || entry.tag == DW_TAG_namespace || entry.tag == DW_TAG_class_type ||
      entry.tag == DW_TAG_structure_type || entry.tag == DW_TAG_union_type) {
    if (around.owner) members_.push_back({entry.offset, *around.owner});
    around.owner = entry.offset;
  }
  return around;
}

void UnitIndex::AddCallSite(const DwarfEntry& site, uint32_t call) {
  if (!calls_[call].caller) return;
  const std::optional<DwarfEntry> callee = site.unit->Follow(site.origin);
  if (!callee || callee->unit->Text(callee->name) != "isoprof_frame_push") return;
  for (std::optional<uint32_t> at = call; at; at = calls_[*at].caller)
    calls_[*at].pushes_frames = true;
}

std::vector<UnitIndex::Call> UnitIndex::CallsAt(uint64_t address) const {
  std::vector<Call> calls;
  for (std::optional<uint32_t> call = code_.Find(address); call; call = calls_[*call].caller) {
    calls.push_back(calls_[*call]);
  }
  return calls;
}

std::optional<uint32_t> UnitIndex::OwnerOf(uint32_t entry) const {
  const auto member = std::partition_point(members_.begin(), members_.end(),
                                           [&](Member other) { return other.entry < entry; });
  if (member == members_.end() || member->entry != entry) return std::nullopt;
  return member->owner;
}

}  // namespace isoprof
