#include "profile/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "profile/bounds.h"
#include "profile/libraries.h"
#include "profile/table_builder.h"
#include "profile/usual_title.h"

namespace isoprof {
namespace {

// The last definition of each id, in the order of the first.
template <typename Entry>
class Definitions {
 public:
  void Set(uint32_t id, Entry entry) {
    if (id == 0) return;
    uint32_t& position = positions_[id];
    if (position == 0) {
      entries_.emplace_back();
      position = static_cast<uint32_t>(entries_.size());
    }
    entries_[position - 1] = std::move(entry);
  }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  FlatMap<uint32_t> positions_;
  std::vector<Entry> entries_;
};

struct OwnedLocation {
  Location location;
  std::vector<Frame> frames;

  Location WithFrames(std::span<const Frame> those) const {
    Location whole = location;
    whole.frames = those;
    return whole;
  }
};

struct LocationFacts {
  LocationId id = 0;
  StringId vm_tag = 0;
  const OwnedLocation* owned = nullptr;
};

// What a script frame that is called from a stack needs to know of it. A script frame lies inside a
// native frame, and so the calls that are inlined into that one come after it, except for those
// that push script frames themselves.
struct ScriptSeat {
  StackId caller = 0;                     // without those calls, or without `native` if it is given
  const OwnedLocation* native = nullptr;  // the leaf, if it has yet to be split
  LocationId inlined = 0;
};

size_t CallsInsideScripts(std::span<const Frame> frames) {
  const std::span<const Frame> inlined = frames.first(std::max<size_t>(frames.size(), 1) - 1);
  return std::ranges::find(inlined, true, &Frame::pushes_frames) - inlined.begin();
}

// Strings and modules are final when they come. The rest waits for its last definition.
class CatalogReader final : public RecordSink {
 public:
  explicit CatalogReader(Catalog& catalog) : catalog_(catalog), builder_(catalog.tables) {}

  void OnInfo(const RunInfo& info) override {
    catalog_.info = info;
    has_info_ = true;
  }
  void OnString(StringId id, std::string_view text) override {
    text = text.substr(0, kMaxProfileNameBytes);
    if (Admit(96 + 2 * text.size())) catalog_.strings.Set(id, builder_.AddString(text));
  }
  void OnModule(const Module& module) override {
    if (!Admit(128)) return;
    modules_.Set(module.id, builder_.AddModule({0, Text(module.path), Text(module.build_id)}));
  }
  void OnLocation(const Location& location) override {
    if (!Admit(128 + 64 * location.frames.size())) return;
    OwnedLocation owned{location};
    owned.location.frames = {};
    owned.location.module = modules_.Get(location.module);
    owned.location.vm_tag = Text(location.vm_tag);
    for (const Frame& frame : location.frames) {
      owned.frames.push_back({Text(frame.function), Text(frame.file), frame.line,
                              frame.function_line, frame.function_column, Text(frame.function_file),
                              Text(frame.signature), frame.pushes_frames});
    }
    locations_.Set(location.id, std::move(owned));
  }
  void OnStack(const Stack& stack) override {
    if (stack.id != 0 && Admit(96)) stacks_.push_back(stack);
  }
  void OnThread(const Thread& t) override {
    // Each track of an export has its own copy of these names.
    if (Admit(64 + SizeOf(t.name) + SizeOf(t.process_name)))
      threads_.Set(t.id, {t.id, t.pid, t.tid, Text(t.name), Text(t.process_name)});
  }
  void OnIsolate(const Isolate& isolate) override {
    if (Admit(64 + SizeOf(isolate.name)))
      isolates_.Set(isolate.id, {isolate.id, isolate.pid, Text(isolate.name), isolate.handle});
  }

  void OnSample(const Sample& sample) override {
    Count(sample.time_ns, 0, &Horizon::samples_ns);
    NoteUse(sample.vm_tag, kAsVmTag, catalog_.vm_tags);
    NoteUse(sample.user_tag, kAsUserTag, catalog_.user_tags);
    NoteUse(sample.cgroup, kAsCgroup, catalog_.cgroups);
    if (const StringId title = Text(sample.title)) {
      if (bytes_ > kMaxDefinitionBytes) return;
      uint64_t*& known = counts_of_titles_[uint64_t{title} << 32 | sample.thread];
      if (!known) Admit(128), known = &titles_[{sample.thread, title}];
      ++*known;
    }
  }
  void OnLoss(const Loss& loss) override { Count(loss.time_ns, 0, &Horizon::losses_ns); }
  void OnEvent(const Event& event) override {
    ++catalog_.events;
    catalog_.flows += event.kind == EventKind::kFlowEnd;
    Count(event.time_ns, event.kind == EventKind::kSpan ? event.duration_ns : 0,
          &Horizon::events_ns);
  }
  void OnEndOfStretch() override { catalog_.horizons.emplace_back(); }
  void OnIsolateRun(const IsolateRun& run) override {
    if (Admit(3 * sizeof run)) runs_.push_back(run);
  }
  void OnRelease(const Release& release) override {
    if (Admit(2 * sizeof release)) catalog_.releases.push_back(release);
  }
  void OnTally(std::string_view name, uint64_t total) override {
    const std::string text = ValidUtf8(name);
    if (catalog_.tallies.contains(text) || Admit(96 + text.size())) catalog_.tallies[text] = total;
  }
  void OnNote(std::string_view note) override {
    std::string text = ValidUtf8(note);
    if (notes_.contains(text) || !Admit(128 + 2 * text.size())) return;
    notes_.insert(text);
    catalog_.notes.push_back(std::move(text));
  }

  Status Finish() {
    ISOPROF_TRY(CheckSize());
    FinishInfo();
    for (const Thread& thread : threads_.entries()) {
      catalog_.threads.Set(thread.id, builder_.AddThread(thread));
    }
    FinishTitles();
    std::ranges::sort(catalog_.releases, {}, PlaceOfRelease);
    for (const Isolate& isolate : isolates_.entries()) {
      catalog_.isolates.Set(isolate.id, builder_.AddIsolate(isolate));
    }
    std::vector<IsolateRun> tag_runs;
    for (IsolateRun& run : runs_) {
      run.thread = catalog_.threads.Get(run.thread);
      run.isolate = catalog_.isolates.Get(run.isolate);
      run.vm_tag = Text(run.vm_tag);
      if (run.vm_tag == 0 || run.thread == 0) continue;
      tag_runs.push_back(run);
      catalog_.vm_tags.insert(run.vm_tag);
    }
    std::erase_if(runs_, [](const IsolateRun& run) { return run.thread == 0 || run.isolate == 0; });
    catalog_.runs = IsolateRuns(std::move(runs_));
    catalog_.tag_runs = IsolateRuns(std::move(tag_runs));
    ISOPROF_TRY(FinishStacks(FinishLocations()));
    builder_.LabelFunctions();
    return {};
  }

 private:
  StringId Text(StringId id) const { return catalog_.strings.Get(id); }
  size_t SizeOf(StringId id) const { return catalog_.tables.strings[Text(id)].size(); }

  // Takes a rough count of the memory that a definition needs.
  bool Admit(uint64_t bytes) { return (bytes_ += bytes) <= kMaxDefinitionBytes; }

  Status CheckSize() const {
    if (bytes_ <= kMaxDefinitionBytes) return {};
    return Error{fmt::format(
        "cannot load the recording: its names and stacks need more than the limit of {}; "
        "record a shorter time",
        FormatSize(kMaxDefinitionBytes))};
  }

  enum Use : uint8_t { kAsVmTag = 1, kAsUserTag = 2, kAsCgroup = 4 };

  void NoteUse(StringId recorded, Use use, std::set<StringId>& used) {
    const StringId id = Text(recorded);
    if (id == 0) return;
    if (id >= uses_.size()) uses_.resize(catalog_.tables.strings.size());
    if ((std::exchange(uses_[id], uses_[id] | use) & use) == 0) used.insert(id);
  }

  void Count(int64_t time_ns, int64_t duration_ns, int64_t Horizon::*kind) {
    int64_t& earliest_ns = catalog_.horizons.back().*kind;
    earliest_ns = std::min(earliest_ns, BoundTime(time_ns));
    last_ns_ = std::max(last_ns_, BoundEnd(time_ns, duration_ns));
  }

  // Until now, each tells only of its own stretch. Returns the earliest time of all.
  int64_t FinishHorizons() {
    Horizon later;
    for (auto horizon = catalog_.horizons.rbegin(); horizon != catalog_.horizons.rend();
         ++horizon) {
      for (const auto kind : {&Horizon::samples_ns, &Horizon::events_ns, &Horizon::losses_ns})
        later.*kind = *horizon.*kind = std::min(later.*kind, *horizon.*kind);
    }
    return std::min({later.samples_ns, later.events_ns, later.losses_ns});
  }

  void FinishInfo() {
    RunInfo& info = catalog_.info;
    const int64_t first_ns = FinishHorizons();
    info.backend = ValidUtf8(info.backend);
    info.command = ValidUtf8(info.command);
    info.measure.event = ValidUtf8(info.measure.event);
    info.measure.period = std::clamp<int64_t>(info.measure.period, 1, kMaxProfileValue);
    if (info.measure.is_time()) info.measure = {};
    if (!info.measure.is_time()) info.mode = Mode::kCpu;
    if (!has_info_ && first_ns != INT64_MAX) info.start_ns = info.end_ns = first_ns;
    info.start_ns = BoundTime(info.start_ns);
    info.start_unix_ns = std::clamp(info.start_unix_ns, -kMaxProfileValue, 2 * kMaxProfileValue);
    if (first_ns < info.start_ns) {
      if (info.start_unix_ns != 0) info.start_unix_ns -= info.start_ns - first_ns;
      info.start_ns = first_ns;
    }
    info.end_ns = std::max({BoundTime(info.end_ns), last_ns_, info.start_ns});
    info.cpu_time_ns = Allowance().Take(info.cpu_time_ns);
  }

  void FinishTitles() {
    using Process = std::pair<uint32_t, StringId>;
    std::map<Process, TitleCounts> counts;
    for (const auto& [key, count] : titles_) {
      const Thread& thread = catalog_.tables.threads[catalog_.threads.Get(key.first)];
      counts[{thread.pid, thread.process_name}][catalog_.tables.strings[key.second]] += count;
      catalog_.titles.insert(key.second);
    }
    for (const auto& [process, titles] : counts)
      catalog_.tables.titles[process] = UsualTitle(titles);
  }

  IdMap<LocationFacts> FinishLocations() {
    IdMap<LocationFacts> facts;
    for (const OwnedLocation& owned : locations_.entries())
      builder_.LearnSignatures(owned.WithFrames(owned.frames));
    for (const OwnedLocation& owned : locations_.entries()) {
      const Location location = owned.WithFrames(owned.frames);
      facts.Set(location.id, {builder_.AddLocation(location), location.vm_tag, &owned});
      if (location.vm_tag != 0) catalog_.vm_tags.insert(location.vm_tag);
      has_scripts_ |= location.kind == FrameKind::kInterpreted;
    }
    return facts;
  }

  // For a stack whose caller was never defined, which therefore does not reach its root.
  StackFacts TruncatedRoot() {
    const Frame frame{builder_.AddString(kTruncatedFrame)};
    const LocationId marker = builder_.AddLocation(
        {.kind = FrameKind::kMarker, .frames = {&frame, 1}, .has_symbol = true});
    return {.id = builder_.AddStack(0, marker), .truncated = true};
  }

  // Returns the stack that has `leaf` under `caller`.
  StackId AddFrame(const Stack& recorded, StackId caller, const LocationFacts& leaf) {
    const FrameKind kind = leaf.owned ? leaf.owned->location.kind : FrameKind::kMarker;
    if (has_scripts_ && kind == FrameKind::kNative && CallsInsideScripts(leaf.owned->frames) > 0)
      seats_.Set(recorded.id, {caller, leaf.owned});
    ScriptSeat seat = kind == FrameKind::kInterpreted ? seats_.Get(recorded.caller) : ScriptSeat();
    if (seat.native) {
      const std::span<const Frame> frames = seat.native->frames;
      const size_t inside = CallsInsideScripts(frames);
      const LocationId outer =
          builder_.AddLocation(seat.native->WithFrames(frames.subspan(inside)));
      seat = {builder_.AddStack(seat.caller, outer), nullptr,
              builder_.AddLocation(seat.native->WithFrames(frames.first(inside)), true)};
      seats_.Set(recorded.caller, seat);
    }
    if (seat.inlined == 0) return builder_.AddStack(caller, leaf.id);
    seat.caller = builder_.AddStack(seat.caller, leaf.id);
    seats_.Set(recorded.id, seat);
    return builder_.AddStack(seat.caller, seat.inlined);
  }

  void AddScript(const CodeName& code, StackFacts& facts) {
    facts.has_script = true;
    if (std::exchange(facts.is_in_loop, IsEventLoop(code)) && IsSelector(code))
      Tag(kEventLoopTag, facts);
  }

  void Tag(std::string_view tag, StackFacts& facts) {
    facts.vm_tag = builder_.AddString(tag);
    catalog_.vm_tags.insert(facts.vm_tag);
  }

  Status FinishStacks(const IdMap<LocationFacts>& locations) {
    const ProfileTables& tables = catalog_.tables;
    for (const Stack& stack : stacks_) {
      StackFacts facts = catalog_.stacks.Get(stack.caller);
      if (stack.caller != 0 && facts.id == 0) facts = TruncatedRoot();
      LocationFacts leaf = locations.Get(stack.location);
      if (leaf.id == 0) leaf.id = builder_.AddLocation({});
      const ProfileLocation& location = tables.locations[leaf.id];
      const ProfileFunction& function = tables.functions[location.frames.back().function];
      const bool marker = function.kind == FrameKind::kMarker;
      if (facts.id == 0)
        facts.truncated = marker && tables.strings[function.name] == kTruncatedFrame;
      // An event loop that a script runs, as for a synchronous child, is no idling.
      const bool is_nested_loop = facts.vm_tag != 0 && tables.strings[leaf.vm_tag] == kEventLoopTag;
      if (leaf.vm_tag != 0 && !is_nested_loop) facts.vm_tag = leaf.vm_tag;
      if (EntersMonitor(tables.strings[function.name])) Tag(kMonitorTag, facts);
      facts.named = location.has_symbol && !marker;
      if (location.has_symbol && IsScript(function.kind))
        AddScript(NameOfFunction(tables, location.frames.back().function), facts);
      facts.id = AddFrame(stack, facts.id, leaf);
      catalog_.stacks.Set(stack.id, facts);
    }
    // Every call tree spells out the inlined calls of a location again under each of its callers.
    for (const Stack& stack : std::span(tables.stacks).subspan(1))
      Admit(96 * (tables.locations[stack.location].frames.size() - 1));
    ISOPROF_TRY(CheckDepth());
    return CheckSize();
  }

  Status CheckDepth() const {
    const ProfileTables& tables = catalog_.tables;
    std::vector<size_t> depths(tables.stacks.size());
    for (const Stack& stack : tables.stacks) {
      depths[stack.id] = depths[stack.caller] + tables.locations[stack.location].frames.size();
      if (depths[stack.id] <= kMaxProfileDepth) continue;
      return Error{
          fmt::format("cannot load the recording: a stack is deeper than the limit of {} frames; "
                      "record with a smaller --max-depth",
                      FormatCount(kMaxProfileDepth))};
    }
    return {};
  }

  Catalog& catalog_;
  TableBuilder builder_;
  IdMap<ModuleId> modules_;
  Definitions<OwnedLocation> locations_;
  Definitions<Thread> threads_;
  Definitions<Isolate> isolates_;
  std::vector<Stack> stacks_;
  std::vector<IsolateRun> runs_;
  std::map<std::pair<ThreadId, StringId>, uint64_t> titles_;  // how many samples have each
  FlatMap<uint64_t*> counts_of_titles_;                       // a quick way into that
  std::vector<uint8_t> uses_;                                 // by string
  std::set<std::string> notes_;
  IdMap<ScriptSeat> seats_;  // by the source's stacks
  bool has_scripts_ = false;
  bool has_info_ = false;
  int64_t last_ns_ = -kMaxProfileValue;
  uint64_t bytes_ = 0;
};

}  // namespace

Result<Catalog> ReadCatalog(const RecordSource& source) {
  Catalog catalog;
  CatalogReader reader(catalog);
  ISOPROF_TRY(source.Replay(reader));
  ISOPROF_TRY(reader.Finish());
  return catalog;
}

}  // namespace isoprof
