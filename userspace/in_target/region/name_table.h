// Interns names in the region. The caller holds the library's lock.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "in_target/region/own_region.h"

namespace isoprof {

class NameTable {
 public:
  explicit NameTable(const OwnRegion& region);

  // A full table gives the name "[too many names]".
  uint32_t Intern(std::string_view text, uint32_t file = 0, uint32_t line = 0);
  // `name` came from Intern.
  std::string_view Text(uint32_t name) const;

  // After a fork: the same names under the same ids.
  void InheritFrom(const NameTable& parent);

 private:
  const isoprof_name_entry& Entry(uint32_t name) const {
    return *reinterpret_cast<const isoprof_name_entry*>(region_->names + size_t{name} * 8);
  }

  const OwnRegion& region_;
  std::unordered_multimap<size_t, uint32_t> by_hash_;
  uint32_t used_ = 8;
  uint32_t overflow_ = 0;
};

}  // namespace isoprof
