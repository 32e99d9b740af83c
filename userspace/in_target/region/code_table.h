// The generated code in the region, and the log of its changes. The caller holds the library's
// lock.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "in_target/region/entry_pool.h"
#include "in_target/region/own_region.h"

namespace isoprof {

class CodeTable {
 public:
  explicit CodeTable(const OwnRegion& region) : region_(region) {}

  void Add(uint64_t start, uint64_t size, std::string_view name);
  void Move(uint64_t from, uint64_t to);
  void Remove(uint64_t start);
  void RemoveAll();
  // After a fork.
  void InheritFrom(const CodeTable& parent);

 private:
  struct Live {
    uint64_t end;
    uint64_t serial;
    uint32_t index;
  };
  using Iterator = std::map<uint64_t, Live>::iterator;

  Iterator Drop(Iterator live);
  void Log(uint32_t index);

  const OwnRegion& region_;
  EntryPool pool_{ISOPROF_REUSE_DELAY};
  std::map<uint64_t, Live> live_;  // by start
  uint64_t serial_ = 0;
  uint64_t changes_ = 0;
};

}  // namespace isoprof
