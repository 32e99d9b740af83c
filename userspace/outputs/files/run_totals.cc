#include "outputs/files/run_totals.h"

#include <algorithm>
#include <bitset>
#include <optional>
#include <unordered_map>

#include "base/flat_map.h"
#include "base/text.h"
#include "profile/bounds.h"
#include "store/memory/seen_texts.h"

namespace isoprof {
namespace {

// A recorder's ids are nearly dense, so each takes a few bits here.
class IdBits {
 public:
  bool Has(uint32_t id) const {
    const Page* page = pages_.Find(id / kPageIds);
    return page && (*page)[id % kPageIds];
  }
  void Set(uint32_t id, bool value) {
    if (id != 0 && (value || Has(id))) pages_[id / kPageIds][id % kPageIds] = value;
  }

 private:
  static constexpr size_t kPageIds = 512;
  using Page = std::bitset<kPageIds>;

  FlatMap<Page> pages_;
};

// The first pass. The last definition of a location or an isolate counts for the samples before it.
class LastDefinitions final : public RecordSink {
 public:
  void OnString(StringId id, std::string_view text) override {
    texts_.Set(id, !text.empty());
    truncated_texts_.Set(id, text == kTruncatedFrame);
  }
  void OnLocation(const Location& location) override {
    const std::span<const Frame> frames = location.frames;
    const bool is_marker = location.kind == FrameKind::kMarker;
    const auto has_name = [this](const Frame& frame) { return texts_.Has(frame.function); };
    named.Set(location.id, location.has_symbol && !is_marker &&
                               std::any_of(frames.begin(), frames.end(), has_name));
    truncated.Set(location.id,
                  is_marker && !frames.empty() && truncated_texts_.Has(frames.back().function));
  }
  void OnModule(const Module& module) override { paths.Set(module.path, true); }
  void OnIsolate(const Isolate& isolate) override {
    if (isolates_.Has(isolate.id)) ++redefinitions[isolate.id];
    isolates_.Set(isolate.id, true);
  }
  void OnForget() override { texts_ = truncated_texts_ = {}; }

  IdBits named;
  IdBits truncated;
  IdBits paths;                     // the strings that are a module's
  FlatMap<uint32_t> redefinitions;  // of isolates

 private:
  IdBits texts_;
  IdBits truncated_texts_;
  IdBits isolates_;
};

// The second pass.
class TotalsCounter final : public RecordSink {
 public:
  explicit TotalsCounter(LastDefinitions& last) : last_(last) {}

  void OnInfo(const RunInfo& info) override { info_ = info; }
  void OnString(StringId id, std::string_view text) override {
    if (!text.empty()) live_.text_hashes[id] = HashOfText(text);
    if (last_.paths.Has(id)) live_.paths[id] = ValidUtf8(text);
  }
  void OnThread(const Thread& thread) override { live_.pids[thread.id] = thread.pid; }
  void OnModule(const Module& module) override { live_.modules[module.id] = module.path; }
  void OnLocation(const Location& location) override {
    const StringId* path = live_.modules.Find(location.module);
    live_.places[location.id] =
        census_.Place(location.kind, live_.paths[path ? *path : 0], last_.named.Has(location.id));
  }
  void OnStack(const Stack& stack) override {
    const uint32_t* place = live_.places.Find(stack.location);
    live_.tree.push_back({NodeOf(stack.caller), place ? *place : FrameCensus::kNoFrame});
    live_.nodes[stack.id] = static_cast<uint32_t>(live_.tree.size() - 1);
    live_.named.Set(stack.id, last_.named.Has(stack.location));
    live_.truncated.Set(stack.id, stack.caller == 0 ? last_.truncated.Has(stack.location)
                                                    : NodeOf(stack.caller) == 0 ||
                                                          live_.truncated.Has(stack.caller));
  }
  void OnIsolate(const Isolate& isolate) override {
    if (const uint32_t* later = last_.redefinitions.Find(isolate.id); later && *later > 0) {
      --last_.redefinitions[isolate.id];
      return;
    }
    // An isolate has a new id after each OnForget, and counts once.
    const uint64_t* name = live_.text_hashes.Find(isolate.name);
    const uint64_t key[] = {isolate.pid, isolate.handle, name ? *name : 0};
    totals_.isolates += isolates_.IsNew({reinterpret_cast<const char*>(key), sizeof key});
  }
  void OnSample(const Sample& sample) override {
    Cover(sample.time_ns, 0);
    ++totals_.samples;
    totals_.weight += weight_.Take(sample.weight);
    ++live_.tree[NodeOf(sample.stack)].samples;
    totals_.named += live_.named.Has(sample.stack);
    totals_.truncated += live_.truncated.Has(sample.stack);
  }
  void OnLoss(const Loss& loss) override {
    Cover(loss.time_ns, 0);
    totals_.lost += loss.samples;
    totals_.lost_weight += lost_weight_.Take(loss.weight);
  }
  void OnEvent(const Event& event) override {
    Cover(event.time_ns, event.kind == EventKind::kSpan ? event.duration_ns : 0);
    ++totals_.events;
    if (event.kind == EventKind::kCounter) totals_.resident.Add(live_.pids[event.thread], event);
  }
  void OnTally(std::string_view name, uint64_t total) override {
    totals_.tallies[ValidUtf8(name)] = total;
  }
  void OnNote(std::string_view note) override {
    std::string text = ValidUtf8(note);
    if (notes_.IsNew(text) && ++totals_.notes <= kNotesShown)
      totals_.first_notes.push_back(std::move(text));
  }
  void OnForget() override { census_.Count(std::exchange(live_, {}).tree); }

  RunTotals Take() {
    OnForget();
    totals_.frames = census_.Totals();
    RunInfo& info = totals_.info = info_.value_or(RunInfo());
    if (first_ns_ <= last_ns_ && (!info_ || first_ns_ < info.start_ns)) {
      if (info.start_unix_ns != 0) info.start_unix_ns -= info.start_ns - first_ns_;
      info.start_ns = first_ns_;
    }
    info.end_ns = std::max({info.end_ns, last_ns_, info.start_ns});
    return std::move(totals_);
  }

 private:
  // What is known of the ids that records may still refer to.
  struct Generation {
    std::vector<FrameCensus::Node> tree = std::vector<FrameCensus::Node>(1);
    FlatMap<uint32_t> nodes;   // by stack
    FlatMap<uint32_t> places;  // by location
    FlatMap<uint32_t> pids;    // by thread
    FlatMap<StringId> modules;
    std::unordered_map<StringId, std::string> paths;
    IdBits named;
    IdBits truncated;
    FlatMap<uint64_t> text_hashes;
  };

  uint32_t NodeOf(StackId stack) const {
    const uint32_t* node = live_.nodes.Find(stack);
    return node ? *node : 0;
  }

  void Cover(int64_t time_ns, int64_t duration_ns) {
    first_ns_ = std::min(first_ns_, BoundTime(time_ns));
    last_ns_ = std::max(last_ns_, BoundEnd(time_ns, duration_ns));
  }

  LastDefinitions& last_;
  Generation live_;
  FrameCensus census_;
  SeenTexts isolates_;
  SeenTexts notes_;
  Allowance weight_;
  Allowance lost_weight_;
  std::optional<RunInfo> info_;
  int64_t first_ns_ = kMaxProfileValue;
  int64_t last_ns_ = -kMaxProfileValue;
  RunTotals totals_;
};

}  // namespace

Result<RunTotals> CountTotals(const RecordSource& source) {
  LastDefinitions last;
  ISOPROF_TRY(source.Replay(last));
  TotalsCounter counter(last);
  ISOPROF_TRY(source.Replay(counter));
  return counter.Take();
}

}  // namespace isoprof
