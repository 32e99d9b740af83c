#include "in_target/region/code_table.h"

#include <iterator>

namespace isoprof {

void CodeTable::Add(uint64_t start, uint64_t size, std::string_view name, std::string_view source) {
  const uint64_t end = start + size;
  if (start == 0 || end <= start) return region_.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
  auto overlapped = live_.lower_bound(start);
  if (overlapped != live_.begin() && std::prev(overlapped)->second.end > start) --overlapped;
  while (overlapped != live_.end() && overlapped->first < end) overlapped = Drop(overlapped);

  const auto index = TakeEntry();
  if (!index) return region_.Tally(ISOPROF_TALLY_CODE_FULL);
  Live& live = live_[start] = {end, ++serial_, *index};
  live.pieces = AddPieces(source);
  isoprof_code_entry& entry = region_->code[*index];
  ClearStamp(entry.serial);
  entry.start = start;
  entry.size = size;
  entry.added_ticks = region_.Ticks();
  entry.removed_ticks = 0;
  const uint64_t link = live.pieces.empty() ? 0 : live.pieces.front() + 1;
  std::memcpy(entry.name + ISOPROF_CODE_LINK_AT, &link, sizeof link);
  entry.name[ISOPROF_CODE_LINK_AT - 1] = '\0';
  if (link != 0 && name.size() >= ISOPROF_CODE_LINK_AT) region_.Tally(ISOPROF_TALLY_TEXT_CUT);
  region_.Set(entry.name, link != 0 ? name.substr(0, ISOPROF_CODE_LINK_AT - 1) : name);
  Publish(entry.serial, serial_);
  Log(*index);
}

void CodeTable::FillPiece(uint32_t index, std::string_view bytes, uint64_t link) {
  isoprof_code_entry& piece = region_->code[index];
  ClearStamp(piece.serial);
  piece.start = piece.size = 0;
  piece.added_ticks = link;
  piece.removed_ticks = bytes.copy(piece.name, sizeof piece.name);
  Publish(piece.serial, serial_);
}

std::vector<uint32_t> CodeTable::AddPieces(std::string_view source) {
  constexpr size_t kPiece = sizeof(isoprof_code_entry::name);
  std::vector<uint32_t> pieces;
  pieces.reserve((source.size() + kPiece - 1) / kPiece);
  while (pieces.size() * kPiece < source.size()) {
    if (const auto index = TakeEntry()) {
      pieces.push_back(*index);
      continue;
    }
    region_.Tally(ISOPROF_TALLY_CODE_FULL);
    for (const uint32_t taken : pieces) pool_.Free(taken);
    return {};
  }
  for (size_t at = 0; at < pieces.size(); ++at)
    FillPiece(pieces[at], source.substr(at * kPiece),
              at + 1 < pieces.size() ? pieces[at + 1] + 1 : 0);
  return pieces;
}

std::string CodeTable::SourceOf(const Live& live) const {
  std::string source;
  for (const uint32_t index : live.pieces) {
    const isoprof_code_entry piece = region_->code[index];
    if (!StampHolds(region_->code[index].serial, live.serial)) return {};
    source.append(piece.name, std::min<size_t>(piece.removed_ticks, sizeof piece.name));
  }
  return source;
}

uint32_t CodeTable::AddBriefName(std::string_view text) {
  // Half of the table stays for code.
  const auto index = brief_names_.size() < ISOPROF_MAX_CODE / 2 ? TakeEntry() : std::nullopt;
  if (!index) return region_.Tally(ISOPROF_TALLY_BRIEF_NAMES_FULL), 0;
  if (text.size() > sizeof(isoprof_code_entry::name)) region_.Tally(ISOPROF_TALLY_TEXT_CUT);
  // The serial tells it from the entry's earlier names. Below this prime, no id has all bits set.
  constexpr uint64_t kTurns = 8191;
  const uint32_t name =
      ISOPROF_BRIEF_NAME | static_cast<uint32_t>(++serial_ % kTurns * ISOPROF_MAX_CODE) | *index;
  brief_names_.insert(name);
  FillPiece(*index, text, name);
  return name;
}

void CodeTable::RemoveBriefName(uint32_t name) {
  if (brief_names_.erase(name) == 0) return region_.Tally(ISOPROF_TALLY_STALE_HANDLE);
  pool_.Free(name % ISOPROF_MAX_CODE);
}

void CodeTable::Move(uint64_t from, uint64_t to) {
  const auto live = live_.find(from);
  if (live == live_.end()) return region_.Tally(ISOPROF_TALLY_STALE_HANDLE);
  if (to == 0) return region_.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
  const isoprof_code_entry old = region_->code[live->second.index];
  const std::string source = SourceOf(live->second);
  Drop(live);
  Add(to, old.size, TextOf(old.name), source);
}

void CodeTable::Remove(uint64_t start) {
  const auto live = live_.find(start);
  if (live == live_.end()) return region_.Tally(ISOPROF_TALLY_STALE_HANDLE);
  Drop(live);
}

void CodeTable::RemoveAll() {
  while (!live_.empty()) Drop(live_.begin());
  while (!brief_names_.empty()) RemoveBriefName(*brief_names_.begin());
}

void CodeTable::InheritFrom(const CodeTable& parent) {
  serial_ = parent.serial_;
  for (const auto& [start, live] : parent.live_) {
    // The parent goes on writing its region, and may have reused the entry by now.
    const isoprof_code_entry& shared = parent.region_->code[live.index];
    const isoprof_code_entry copy = shared;
    if (StampHolds(shared.serial, live.serial))
      Add(start, copy.size, TextOf(copy.name), parent.SourceOf(live));
  }
}

CodeTable::Iterator CodeTable::Drop(Iterator live) {
  const uint32_t index = live->second.index;
  pool_.Free(index);
  for (const uint32_t piece : live->second.pieces) pool_.Free(piece);
  Publish(region_->code[index].removed_ticks, region_.Ticks());
  Log(index);
  return live_.erase(live);
}

void CodeTable::Log(uint32_t index) {
  Publish(region_->code_log[changes_ % ISOPROF_CODE_LOG_SIZE], index);
  Publish(region_->header.code_changes, ++changes_);
}

}  // namespace isoprof
