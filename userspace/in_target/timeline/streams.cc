#include "in_target/timeline/streams.h"

#include <string>

#include "base/text.h"
#include "base/units.h"
#include "in_target/region/stream_list.h"

namespace isoprof {
namespace {

constexpr int64_t kReviewInterval = 250 * kMillisecond;

}  // namespace

uint32_t Streams::Get(std::string_view name) {
  const std::string wanted = AsciiLower(Trim(name));
  for (uint32_t stream = 1; stream < entries_.size(); ++stream) {
    if (AsciiLower(names_.Text(entries_[stream].name)) == wanted) return stream;
  }
  constexpr uint32_t kLast = ISOPROF_MAX_STREAMS - 1;
  if (entries_.size() >= kLast) region_.Tally(ISOPROF_TALLY_STREAMS_FULL);
  if (entries_.size() > kLast) return kLast;
  const uint32_t stream =
      Add({names_.Intern(entries_.size() == kLast ? "[too many streams]" : Trim(name))});
  Review();
  return stream;
}

uint32_t Streams::Add(isoprof_stream_entry entry) {
  const auto stream = static_cast<uint32_t>(entries_.size());
  entries_.push_back(entry);
  region_->streams[stream] = entry;
  Publish(region_->header.stream_count, stream + 1);
  return stream;
}

void Streams::Force(uint32_t stream, bool on) {
  if (stream == 0 || stream >= entries_.size()) return region_.Tally(ISOPROF_TALLY_STALE_HANDLE);
  entries_[stream].forced = on ? ISOPROF_STREAM_FORCED_ON : ISOPROF_STREAM_FORCED_OFF;
  Publish(region_->streams[stream].forced, entries_[stream].forced);
  Review();
}

void Streams::UnforceAll() {
  for (size_t stream = 1; stream < entries_.size(); ++stream) {
    Publish(region_->streams[stream].forced, entries_[stream].forced = ISOPROF_STREAM_BY_LIST);
  }
  Review();
}

void Streams::Review() {
  const auto requests = Shared(region_->switches.requests);
  for (uint64_t seen = ~requests.load(); seen != requests.load();) {
    seen = requests.load();
    ReviewOnce();
  }
}

void Streams::ReviewOnce() {
  const uint64_t now = region_.Ticks();
  const double rate = region_.TicksPerNanosecond();
  Shared(region_->switches.review_ticks).store(now + static_cast<uint64_t>(rate * kReviewInterval));

  std::vector<std::string> lists;
  for (isoprof_reader& reader : region_->readers) {
    if (region_.IsHeld(reader)) lists.emplace_back(TextOf(reader.streams));
  }
  for (uint32_t stream = 0; stream < ISOPROF_MAX_STREAMS; ++stream) {
    const auto wants = [&](const std::string& list) {
      const isoprof_stream_entry& entry = entries_[stream];
      return entry.forced == ISOPROF_STREAM_BY_LIST ? ListHasStream(list, names_.Text(entry.name))
                                                    : entry.forced == ISOPROF_STREAM_FORCED_ON;
    };
    const bool on =
        stream > 0 && stream < entries_.size() && std::any_of(lists.begin(), lists.end(), wants);
    const auto flag = Shared(region_->switches.flags[stream]);
    if (flag.load() != static_cast<uint8_t>(on)) flag.store(on);
  }
}

void Streams::ExpectRecorder(std::string_view list) {
  region_.ExpectRecorder(list);
  Review();
}

void Streams::StopExpecting() {
  OwnRegion::Free(region_->readers[0], ISOPROF_HANDOVER_OWNER);
  Review();
}

void Streams::InheritFrom(const Streams& parent) {
  for (size_t stream = 1; stream < parent.entries_.size(); ++stream) Add(parent.entries_[stream]);
}

}  // namespace isoprof
