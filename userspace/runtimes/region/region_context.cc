#include "runtimes/region/region_context.h"

#include "base/text.h"

namespace isoprof {
namespace {

constexpr size_t kMaxStreamsSeen = 4 * ISOPROF_MAX_STREAMS;

}  // namespace

void RegionContext::LearnStreams(const RegionView& region) {
  for (size_t i = 1; i < UsedOf(region->streams, region->header.stream_count) &&
                     streams_seen_.size() < kMaxStreamsSeen;
       ++i) {
    streams_seen_.insert(AsciiLower(region.NameOf(Acquire(region->streams[i].name)).text));
  }
}

void RegionContext::NoteUnknownStreams(Tables& tables) const {
  if (streams_seen_.size() >= kMaxStreamsSeen) return;
  constexpr size_t kMaxListedBytes = 400;
  std::string known;
  for (const std::string& name : streams_seen_) {
    known += known.empty() ? "there are: " : ", ";
    if (known.size() + name.size() > kMaxListedBytes) {
      known += "...";
      break;
    }
    known += name;
  }
  const std::string list = AsciiLower(streams);
  for (const std::string_view word : Split(list, ",")) {
    const std::string name(word.front() == '-' ? Trim(word.substr(1)) : word);
    if (name == "all" || name == "none" || streams_seen_.contains(name)) continue;
    tables.Note("no stream is called '" + name + "'; " +
                (known.empty() ? "no target has any" : known));
  }
}

void RegionContext::RequestSnapshot(const std::string& reason) {
  // Unless a flight recorder runs, nobody takes them.
  constexpr size_t kMostRequests = 16;
  if (snapshot_requests_.size() < kMostRequests) snapshot_requests_.insert(reason);
}

}  // namespace isoprof
