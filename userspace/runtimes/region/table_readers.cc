#include "runtimes/region/table_readers.h"

#include "in_target/region/activity.h"

namespace isoprof {
namespace {

std::vector<CodeLine> LinesIn(std::string_view source) {
  source.remove_prefix(std::min(source.find('\0'), source.size() - 1) + 1);
  std::vector<CodeLine> lines(source.size() / sizeof(CodeLine));
  source.copy(reinterpret_cast<char*>(lines.data()), lines.size() * sizeof(CodeLine));
  std::ranges::stable_sort(lines, {}, &CodeLine::offset);
  return lines;
}

}  // namespace

void CodeReader::Read(const RegionView& region, const Visitor& visit) {
  const uint64_t changes = Acquire(region->header.code_changes);
  seen_.resize(std::max(seen_.size(), UsedOf(region->code, region->header.code_count)));
  const auto is_logged = [&](uint64_t until) {
    return next_change_ && until - *next_change_ < ISOPROF_CODE_LOG_SIZE;
  };
  if (is_logged(changes)) {
    for (uint64_t change = *next_change_; change != changes; ++change) {
      Look(region, Acquire(region->code_log[change % ISOPROF_CODE_LOG_SIZE]), visit);
    }
  }
  // The log may have been overwritten even while it was being read.
  if (!is_logged(Acquire(region->header.code_changes))) {
    for (size_t index = 0; index < seen_.size(); ++index) Look(region, index, visit);
  }
  next_change_ = changes;
}

void CodeReader::Look(const RegionView& region, size_t index, const Visitor& visit) {
  if (index >= seen_.size()) return;
  const auto entry = CopyStamped(region->code[index], region->code[index].serial);
  if (!entry) return;
  Seen& seen = seen_[index];
  if (seen.serial != entry->serial) {
    // Its removal was missed, and when that was is unknown: better no name than a wrong one.
    if (seen.live_at != 0) visit({0, seen.live_at, 0, {}});
    seen = {entry->serial, entry->start};
    const std::string source = entry->start != 0 ? SourceOf(region, *entry, index) : "";
    if (entry->start != 0)
      visit({entry->added_ticks, entry->start, entry->size, TextOf(entry->name), source.c_str(),
             LinesIn(source)});
  }
  if (entry->removed_ticks != 0 && seen.live_at != 0) {
    visit({entry->removed_ticks, seen.live_at, 0, {}});
    seen.live_at = 0;
  }
}

// A piece serves only one live code, once. That bounds the work and the memory by the region's
// size.
std::string CodeReader::SourceOf(const RegionView& region, const isoprof_code_entry& code,
                                 size_t index) {
  constexpr size_t kLargest = ISOPROF_MAX_TEXT + 1 + ISOPROF_MAX_CODE_LINES * sizeof(CodeLine);
  if (Acquire(region->header.revision) == 0 || code.name[ISOPROF_CODE_LINK_AT - 1] != '\0')
    return {};
  uint64_t link = 0;
  std::memcpy(&link, code.name + ISOPROF_CODE_LINK_AT, sizeof link);
  std::string source;
  while (link != 0) {
    const std::optional<isoprof_code_entry> piece = region.PieceAt(link - 1);
    if (!piece || piece->serial != code.serial || source.size() > kLargest) return {};
    users_.resize(std::max<size_t>(users_.size(), link));
    const auto [user, serial] = std::exchange(users_[link - 1], {index, code.serial});
    if (seen_[user].serial == serial && seen_[user].live_at != 0)
      return users_[link - 1] = {user, serial}, "";
    source.append(piece->name, piece->removed_ticks);
    link = piece->added_ticks;
  }
  return source;
}

void IdleReader::Read(const RegionView& region,
                      const std::function<void(uint64_t, uint64_t)>& visit) {
  seen_.resize(std::max(seen_.size(), UsedOf(region->isolates, region->header.isolate_count)));
  for (size_t index = 0; index < seen_.size(); ++index) {
    const isoprof_isolate_state& state = region->isolates[index].state;
    const uint64_t handle = Acquire(state.handle);
    const uint64_t activity = Acquire(state.activity);
    if (!StampHolds(state.handle, handle)) continue;
    Seen& seen = seen_[index];
    if (seen.handle != handle) seen = {handle};
    const uint64_t idle_ticks =
        IdleTicksBetween(seen.idle_ticks, IdleTicks(activity, region.Ticks()));
    seen.idle_ticks += idle_ticks;
    if (idle_ticks != 0) visit(handle, idle_ticks);
  }
}

}  // namespace isoprof
