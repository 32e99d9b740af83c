#include "in_target/region/own_region.h"

#include <cstddef>

#include "compat/this_process.h"

namespace isoprof {

Result<OwnRegion> OwnRegion::Create() {
  OwnRegion region;
  ISOPROF_ASSIGN(region.memory_, SharedMemory::Create(sizeof(isoprof_region)));
  region.layout_ = reinterpret_cast<isoprof_region*>(region.memory_->data());
  if (!region.Commit(region->header, offsetof(isoprof_region, names)))
    return Error{"no memory for the region"};
  // BPF cannot read a page that this process has never touched.
  std::memset(region->directory, 0, sizeof region->directory);
  region.tick_source_ = BestTickSource();
  isoprof_region_header& header = region->header;
  header.version = ISOPROF_REGION_VERSION;
  header.revision = ISOPROF_REGION_REVISION;
  header.pid = CurrentPid();
  header.address = reinterpret_cast<uintptr_t>(region.layout_);
  header.tick_source = static_cast<uint32_t>(region.tick_source_);
  header.created_ns = MonotonicNow();
  header.created_ticks = region.Ticks();
  Publish(header.magic, ISOPROF_REGION_MAGIC);
  return region;
}

double OwnRegion::TicksPerNanosecond() const {
  if (tick_source_ == TickSource::kMonotonic) return 1;
  const auto elapsed_ns = static_cast<double>(MonotonicNow() - layout_->header.created_ns);
  return (static_cast<double>(Ticks() - layout_->header.created_ticks) + 1) / (elapsed_ns + 1);
}

void OwnRegion::ExpectRecorder(std::string_view streams) const {
  // Nobody else has seen the region yet.
  isoprof_reader& reader = layout_->readers[0];
  reader = {
      .owner = ISOPROF_HANDOVER_OWNER, .heartbeat_ticks = Ticks(), .state = ISOPROF_READER_LEASED};
  Set(reader.streams, streams);
}

std::string_view OwnRegion::Bounded(const char* text) const {
  if (!text) return {};
  size_t length = 0;
  while (length < ISOPROF_MAX_TEXT && text[length] != '\0') ++length;
  if (text[length] != '\0') Tally(ISOPROF_TALLY_TEXT_CUT);
  return {text, length};
}

}  // namespace isoprof
