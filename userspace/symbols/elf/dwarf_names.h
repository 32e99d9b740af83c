// Source lines and inlined calls from DWARF. A unit is indexed when an address first falls in it.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/binary.h"
#include "symbols/range_index.h"

namespace isoprof {

class DwarfNames {
 public:
  // `dwarf` must outlive this object.
  explicit DwarfNames(Dwarf* dwarf);

  // The innermost call first, and none if no unit covers `address`. A function may lack its name.
  std::vector<NamedFrame> Find(uint64_t address);

 private:
  // A function, or a call inlined into the scope `caller`.
  struct Scope {
    Dwarf_Die die;
    std::optional<uint32_t> caller;
  };
  struct Unit {
    Dwarf_Die die;
    bool indexed = false;
    std::vector<Scope> scopes;
    RangeIndex scope_index;
  };

  static void IndexChildren(Unit& unit, Dwarf_Die* parent, std::optional<uint32_t> caller,
                            int depth);
  const std::string& FunctionName(Dwarf_Die* die, bool qualify);

  std::vector<Unit> units_;
  RangeIndex unit_index_;
  std::unordered_map<const void*, std::string> names_;  // by the address of the declaration
};

}  // namespace isoprof
