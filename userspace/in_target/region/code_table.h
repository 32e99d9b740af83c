// The generated code in the region, the log of its changes, and the brief names that share its
// table. The caller holds the library's lock.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "in_target/region/entry_pool.h"
#include "in_target/region/own_region.h"

namespace isoprof {

class CodeTable {
 public:
  explicit CodeTable(const OwnRegion& region) : region_(region) {}

  // `source` is what the pieces are to hold, and may be empty.
  void Add(uint64_t start, uint64_t size, std::string_view name, std::string_view source = {});
  void Move(uint64_t from, uint64_t to);
  void Remove(uint64_t start);
  void RemoveAll();
  // Gives 0 if there is no room.
  uint32_t AddBriefName(std::string_view text);
  void RemoveBriefName(uint32_t name);
  // After a fork. Brief names stay behind.
  void InheritFrom(const CodeTable& parent);

 private:
  struct Live {
    uint64_t end;
    uint64_t serial;
    uint32_t index;
    std::vector<uint32_t> pieces;
  };
  using Iterator = std::map<uint64_t, Live>::iterator;

  std::optional<uint32_t> TakeEntry() {
    return pool_.Take(region_, region_->code, region_->header.code_count);
  }
  void FillPiece(uint32_t index, std::string_view bytes, uint64_t link);
  std::vector<uint32_t> AddPieces(std::string_view source);
  // Empty if an entry has been reused, as one of a forked child's parent may be.
  std::string SourceOf(const Live& live) const;
  Iterator Drop(Iterator live);
  void Log(uint32_t index);

  const OwnRegion& region_;
  EntryPool pool_{ISOPROF_REUSE_DELAY};
  std::map<uint64_t, Live> live_;  // by start
  std::unordered_set<uint32_t> brief_names_;
  uint64_t serial_ = 0;
  uint64_t changes_ = 0;
};

}  // namespace isoprof
