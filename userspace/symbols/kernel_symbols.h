// The names of the kernel's functions, from the text of /proc/kallsyms.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace isoprof {

class KernelSymbols {
 public:
  // Keeps text symbols only, and skips lines that it cannot read.
  static KernelSymbols Parse(std::string_view kallsyms);

  // Also true when the kernel hides its addresses from this user, by showing zeros.
  bool empty() const { return entries_.empty(); }
  // The name stays valid until this object is moved or destroyed.
  std::optional<std::string_view> Find(uint64_t address) const;

 private:
  struct Entry {
    uint64_t address;
    uint32_t name_offset;
    uint32_t name_size;  // 0 marks the end of a stretch of code
  };
  std::vector<Entry> entries_;
  std::string names_;
};

}  // namespace isoprof
