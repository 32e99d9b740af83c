#include "compat/linux/map_files.h"

#include <cinttypes>
#include <cstdio>

#include "compat/clock.h"
#include "compat/linux/proc.h"
#include "compat/process.h"

namespace isoprof {
namespace {

std::string MapFilesEntry(uint64_t start, uint64_t end) {
  char entry[64];
  std::snprintf(entry, sizeof entry, "map_files/%" PRIx64 "-%" PRIx64, start, end);
  return entry;
}

}  // namespace

std::string MapFiles::EntryOf(uint32_t pid, const Mapping& mapping) {
  std::string entry = MapFilesEntry(mapping.start, mapping.end);
  if (!ProcLink(pid, entry).empty()) return entry;
  const std::shared_ptr<const Listing> listing = ListingOf(pid);
  const auto found = listing->ends.find(mapping.start);
  return found == listing->ends.end() ? entry : MapFilesEntry(mapping.start, found->second);
}

// To list thousands of mappings for each one that has gone would take quadratic time, so a long
// list serves for twenty times as long as it took to read.
std::shared_ptr<const MapFiles::Listing> MapFiles::ListingOf(uint32_t pid) {
  constexpr size_t kLongList = 100;
  const int64_t begin_ns = MonotonicNow();
  if (const std::lock_guard lock(mutex_);
      last_ && last_->pid == pid && begin_ns < last_->good_until_ns) {
    return last_;
  }
  auto listing = std::make_shared<Listing>(Listing{pid});
  if (const auto mappings = ListMappings(pid); mappings.ok()) {
    for (const Mapping& mapping : *mappings) listing->ends[mapping.start] = mapping.end;
  }
  if (listing->ends.size() < kLongList) return listing;
  listing->good_until_ns = begin_ns + 20 * (MonotonicNow() - begin_ns);
  const std::lock_guard lock(mutex_);
  return last_ = listing;
}

}  // namespace isoprof
