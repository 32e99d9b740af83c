#include "runtimes/v8/sites.h"

#include "runtimes/mix_words.h"
#include "runtimes/named_frame.h"

namespace isoprof::v8 {
namespace {

constexpr size_t kMostSites = 250'000;
// So many wait for an errand that is stuck.
constexpr size_t kMostBatches = 1000;

uint64_t KeyOf(const Site& site) {
  // Closures of one function are one site.
  return MixWords({site.isolate_key, site.seen.shared != 0 ? site.seen.shared : site.seen.closure,
                   site.seen.fingerprint, site.marker, site.seen.shared != 0 ? 0 : site.bytecode,
                   static_cast<uint64_t>(site.bytecode_offset), site.address, site.leaf_bytes,
                   site.leaf_return});
}

}  // namespace

LocationId Sites::LocationOf(const Site& site) {
  FlatMap<Known>& all = known_.In(tables_);
  if (all.size() >= kMostSites) all.Clear();
  const uint64_t key = KeyOf(site);
  Known& known = all[key];
  if (site.time_ns < known.until_ns) return known.location;
  if (batches_.size() >= kMostBatches)
    return tables_.NamedLocation(FrameKind::kJit, "[unknown]", false);
  known = {tables_.NewLocationId(), INT64_MAX};
  Define(known.location, {Call()});
  new_.push_back({key, known.location, site.time_ns});
  new_sites_.push_back(site);
  return known.location;
}

const Errand* Sites::Tend() {
  if (!new_.empty()) {
    const auto name_all = [namer = namer_, sites = std::exchange(new_sites_, {})](const auto&) {
      std::vector<NamedSite> names;
      names.reserve(sites.size());
      for (const Site& site : sites) names.push_back(namer->Name(site));
      return names;
    };
    batches_.push_back({std::exchange(new_, {}), host_.files().Post(name_all)});
  }
  for (; !batches_.empty() && batches_.front().names->is_over(); batches_.pop_front())
    TakeIn(batches_.front());
  if (maps_.TakeIn())
    std::erase_if(unmapped_,
                  [&](const Unmapped& site) { return Define(site.location, site.calls); });
  return batches_.empty() ? maps_.reading() : batches_.front().names.get();
}

void Sites::TakeIn(const Batch& batch) {
  std::vector<NamedSite>* names = batch.names->result();
  for (size_t i = 0; i < batch.asked.size(); ++i) {
    const Asked& asked = batch.asked[i];
    Known& known = known_.In(tables_)[asked.key];
    if (known.location == asked.location)
      known.until_ns = asked.time_ns + (names ? (*names)[i].life_ns : 0);
    if (names && !Define(asked.location, (*names)[i].calls) && unmapped_.size() < kMostSites)
      unmapped_.push_back({asked.location, std::move((*names)[i].calls)});
  }
}

bool Sites::Define(LocationId location, const std::vector<Call>& calls) {
  bool is_final = true;
  bool has_names = true;
  std::vector<Frame> frames;
  for (const auto& [function, offset, hides_calls] : calls) {
    if (hides_calls && !std::exchange(has_noted_hidden_calls_, true)) {
      tables_.Note(
          "this Node keeps no positions for the code of its middle tier, so there a function has "
          "no lines, and has the time of those that it has inlined; `node --no-maglev` avoids "
          "that");
    }
    NamedFrame frame{function ? function->name : "[unknown]"};
    has_names = has_names && function;
    if (function && function->script)
      is_final &= maps_.Locate(function->script, function->start, offset, frame);
    if (frame.function.empty()) frame.function = "(anonymous)";
    frames.push_back(DefineFrame(frame, tables_));
  }
  tables_.sink().OnLocation(
      {.id = location, .kind = FrameKind::kJit, .frames = frames, .has_symbol = has_names});
  return is_final;
}

}  // namespace isoprof::v8
