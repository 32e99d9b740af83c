#include "store/pieces/splitter.h"

#include <algorithm>

namespace isoprof {

void Splitter::OnNote(std::string_view note) {
  // Past this many a note may be stored twice, which no reader shows.
  constexpr size_t kMostRemembered = 100'000;
  if (notes_.size() >= kMostRemembered) notes_.Clear();
  if (notes_.IsNew(note)) TeeSink::OnNote(note);
}

PieceStart Splitter::StartPiece() {
  notes_.Clear();
  return {now_ns(), tallies_};
}

void Splitter::OnLocation(const Location& location) {
  if (IsNewer(location.id, newest_location_)) newest_location_ = location.id;
  TeeSink::OnLocation(location);
}

void Splitter::OnEvent(const Event& event) {
  if (event.kind != EventKind::kSpan || event.time_ns >= cut_ns_) return TeeSink::OnEvent(event);
  Event rest = event;
  rest.time_ns = cut_ns_;
  rest.duration_ns = std::max<int64_t>(event.time_ns + event.duration_ns - cut_ns_, 0);
  TeeSink::OnEvent(rest);
}

void Splitter::SendFacts(const PieceStart& start, RecordSink& to) const {
  RunInfo info = info_;
  if (start.time_ns > info.start_ns) {
    info.start_unix_ns += start.time_ns - info.start_ns;
    info.start_ns = start.time_ns;
    info.cpu_time_ns = 0;
  }
  to.OnInfo(info);
  for (const auto& [name, total] : tallies_) {
    const auto earlier = start.tallies.find(name);
    const uint64_t before = earlier == start.tallies.end() ? 0 : earlier->second;
    if (total != before) to.OnTally(name, total - before);
  }
}

}  // namespace isoprof
