#include "in_target/region/name_table.h"

namespace isoprof {

NameTable::NameTable(const OwnRegion& region) : region_(region) {
  overflow_ = Intern("[too many names]");
}

uint32_t NameTable::Intern(std::string_view text, uint32_t file, uint32_t line) {
  const size_t hash = std::hash<std::string_view>()(text) + size_t{file} * 0x9e3779b1 + line;
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
    const isoprof_name_entry& entry = Entry(known->second);
    if (Text(known->second) == text && entry.file == file && entry.line == line)
      return known->second;
  }
  const isoprof_name_entry entry{used_ / 8, static_cast<uint32_t>(text.size()), file, line};
  const size_t size = sizeof entry + PaddedTo8(text.size());
  if (used_ + size > ISOPROF_NAME_BYTES || !region_.Commit(region_->names[used_], size)) {
    region_.Tally(ISOPROF_TALLY_NAMES_FULL);
    return overflow_;
  }
  by_hash_.emplace(hash, entry.id);
  std::memcpy(region_->names + used_, &entry, sizeof entry);
  text.copy(region_->names + used_ + sizeof entry, text.size());
  used_ += static_cast<uint32_t>(size);
  Publish(region_->header.name_bytes, used_);
  return entry.id;
}

std::string_view NameTable::Text(uint32_t name) const {
  const isoprof_name_entry& entry = Entry(name);
  return {reinterpret_cast<const char*>(&entry + 1), entry.length};
}

void NameTable::InheritFrom(const NameTable& parent) {
  by_hash_ = parent.by_hash_;
  used_ = parent.used_;
  std::memcpy(region_->names, parent.region_->names, used_);
  Publish(region_->header.name_bytes, used_);
}

}  // namespace isoprof
