#include "profile/frame_census.h"

#include <algorithm>
#include <tuple>

#include "profile/labels.h"

namespace isoprof {

bool FrameCensus::Kind::operator<(const Kind& other) const {
  return std::tie(kind, module, is_named) < std::tie(other.kind, other.module, other.is_named);
}

uint32_t FrameCensus::Place(FrameKind kind, std::string_view module, bool is_named) {
  if (kind == FrameKind::kMarker) return kNoFrame;
  const auto [entry, is_new] = index_.try_emplace({kind, std::string(module), is_named},
                                                  static_cast<uint32_t>(places_.size()));
  if (is_new) places_.push_back(entry->first);
  return entry->second;
}

void FrameCensus::Count(std::vector<Node> tree) {
  for (size_t at = tree.size(); at-- > 1;) tree[tree[at].caller].samples += tree[at].samples;
  std::vector<uint32_t> hosts(tree.size());
  for (size_t at = 1; at < tree.size(); ++at) {
    const auto& [caller, place, samples] = tree[at];
    const Kind& kind = places_[place];
    hosts[at] = kind.module.empty() ? hosts[caller] : place;
    if (place == kNoFrame || samples == 0) continue;
    frames_ += samples;
    if (!kind.is_named) unnamed_[{place, IsScript(kind.kind) ? hosts[at] : 0}] += samples;
  }
}

FrameCounts FrameCensus::Totals() const {
  FrameCounts counts{frames_, frames_};
  std::map<std::pair<std::string, std::string>, uint64_t> sums;
  for (const auto& [key, frames] : unnamed_) {
    const Kind& place = places_[key.first];
    const std::string host(ModuleName(places_[key.second].module));
    counts.named -= frames;
    if (place.kind == FrameKind::kKernel) {
      sums[{"the kernel", "its symbols are hidden from this user, or lack this code"}] += frames;
    } else if (place.kind == FrameKind::kInterpreted) {
      sums[{"a VM's scripts", "the VM gave no name, or they could not be read in time"}] += frames;
    } else if (place.kind == FrameKind::kJit) {
      sums[{host.empty() ? "generated code" : "generated code under " + host,
            "it is in no perf map or jitdump, and could not be read from its VM"}] += frames;
    } else if (place.module.empty()) {
      sums[{"unknown code", "what was mapped there was lost, or could not be read"}] += frames;
    } else {
      sums[{place.module,
            "it has no symbols for them, or could not be read; install its debug symbols, or name "
            "it later with `isoprof export --debug-dir DIR` or --debuginfod"}] += frames;
    }
  }
  for (const auto& [key, frames] : sums) counts.unnamed.push_back({key.first, key.second, frames});
  std::stable_sort(counts.unnamed.begin(), counts.unnamed.end(),
                   [](const auto& a, const auto& b) { return a.frames > b.frames; });
  return counts;
}

}  // namespace isoprof
