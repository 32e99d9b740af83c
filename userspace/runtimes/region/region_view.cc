#include "runtimes/region/region_view.h"

namespace isoprof {

Result<RegionView> RegionView::Open(std::unique_ptr<SharedMemory> memory) {
  auto* layout = reinterpret_cast<isoprof_region*>(memory->data());
  if (memory->size() < sizeof layout->header ||
      Acquire(layout->header.magic) != ISOPROF_REGION_MAGIC) {
    return Error{"its region is not one of isoprof's"};
  }
  if (const uint32_t version = Acquire(layout->header.version); version != ISOPROF_REGION_VERSION) {
    return Error{"its library has a region of version " + std::to_string(version) +
                 ", which this recorder cannot read; update isoprof"};
  }
  if (memory->size() < sizeof *layout) return Error{"its region is too small"};
  RegionView view;
  view.tick_source_ =
      Acquire(layout->header.tick_source) == 0 ? TickSource::kMonotonic : TickSource::kCycleCounter;
  view.layout_ = {std::shared_ptr<SharedMemory>(std::move(memory)), layout};
  return view;
}

std::optional<isoprof_code_entry> RegionView::PieceAt(uint64_t index) const {
  if (index >= UsedOf(layout_->code, layout_->header.code_count)) return std::nullopt;
  const auto piece = CopyStamped(layout_->code[index], layout_->code[index].serial);
  return piece && piece->start == 0 && piece->removed_ticks <= sizeof piece->name ? piece
                                                                                  : std::nullopt;
}

RegionView::Name RegionView::NameOf(uint32_t id) const {
  if (const auto piece = id & ISOPROF_BRIEF_NAME ? PieceAt(id % ISOPROF_MAX_CODE) : std::nullopt)
    return {piece->added_ticks == id ? std::string(piece->name, piece->removed_ticks)
                                     : std::string(kReleasedName)};
  const size_t used = UsedOf(layout_->names, layout_->header.name_bytes);
  const size_t text_at = size_t{id} * 8 + sizeof(isoprof_name_entry);
  isoprof_name_entry entry{};
  if (text_at <= used) std::memcpy(&entry, layout_->names + size_t{id} * 8, sizeof entry);
  if (id == 0 || entry.id != id || entry.length > ISOPROF_MAX_TEXT || text_at + entry.length > used)
    return {"[bad name]"};
  return {std::string(layout_->names + text_at, entry.length), entry.file, entry.line};
}

std::optional<std::string> RegionView::IsolateName(uint64_t handle) const {
  const size_t index = handle % ISOPROF_MAX_ISOLATES;
  if (index >= UsedOf(layout_->isolates, layout_->header.isolate_count)) return std::nullopt;
  const auto entry = CopyStamped(layout_->isolates[index], layout_->isolates[index].state.handle);
  if (!entry || entry->state.handle != handle) return std::nullopt;
  return std::string(TextOf(entry->name));
}

}  // namespace isoprof
