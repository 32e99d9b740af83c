// What one pass over a unit's entries finds: which function and inlined calls cover each address,
// and in which namespace, type or function each function is declared.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/range_index.h"

namespace isoprof {

// Entries are given by their offsets in .debug_info.
class UnitIndex {
 public:
  explicit UnitIndex(const DwarfUnit& unit);

  struct Call {
    uint32_t entry;
    std::optional<uint32_t> caller;  // an index into `calls_`; a function has none
    bool pushes_frames = false;      // it or an inlined callee calls isoprof_frame_push
  };

  // The inlined calls that cover `address`, the innermost first, and then their function.
  std::vector<Call> CallsAt(uint64_t address) const;
  // The nearest namespace, type or function around an entry that is itself one of those.
  std::optional<uint32_t> OwnerOf(uint32_t entry) const;

 private:
  struct Member {
    uint32_t entry;
    uint32_t owner;
  };
  // What the children of an entry lie in.
  struct Surroundings {
    std::optional<uint32_t> call;
    std::optional<uint32_t> owner;
  };

  Surroundings Add(const DwarfEntry& entry, Surroundings around);
  void AddCallSite(const DwarfEntry& site, uint32_t call);

  std::vector<Call> calls_;
  RangeIndex code_;              // indexes into `calls_`
  std::vector<Member> members_;  // sorted by entry
};

}  // namespace isoprof
