#include "runtimes/survey/rooms.h"

#include <algorithm>

#include "base/units.h"

namespace isoprof {

Rooms::Span Rooms::See(const SurveyedSite& site, int64_t asked_ns, int64_t read_ns) {
  constexpr int64_t kLately = 2 * kSecond, kMostTrust = 100 * kMillisecond;
  constexpr size_t kMostRooms = 100'000;
  auto room = rooms_.lower_bound(site.start);
  if (room != rooms_.end() && room->first == site.start && room->second.identity == site.identity) {
    room->second.seen_ns = asked_ns;
    // Code that has lasted is rarely freed just after it has run, and replaced by other code that
    // runs at the same address at once. Reading it less often saves most of the survey's work.
    const int64_t trusted_ns =
        std::clamp<int64_t>((asked_ns - room->second.first_read_ns) / 16, 0, kMostTrust);
    return {room->second.from_ns, asked_ns + trusted_ns, room->second.first_read_ns};
  }
  if (room != rooms_.begin() && std::prev(room)->second.end > site.start) --room;
  int64_t from_ns = 0;
  for (; room != rooms_.end() && room->first < site.end; room = rooms_.erase(room)) {
    if (asked_ns - room->second.seen_ns < kLately) reused_ns_ = from_ns = read_ns;
  }
  if (rooms_.size() >= kMostRooms) rooms_.clear();
  rooms_[site.start] = {site.end, site.identity, from_ns, read_ns, asked_ns};
  return {from_ns, asked_ns, read_ns};
}

}  // namespace isoprof
