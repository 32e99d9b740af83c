#include "runtimes/region/region_names.h"

namespace isoprof {
namespace {

// These are only caches, and a VM can bring new keys for ever.
template <typename Id, typename Define>
Id Cached(FlatMap<Id>& cache, uint64_t key, size_t limit, Define define) {
  if (const Id* id = cache.Find(key)) return *id;
  if (cache.size() >= limit) cache.Clear();
  return cache[key] = define();
}

constexpr size_t kMaxNames = 250'000;
constexpr size_t kMaxIsolates = 30'000;

}  // namespace

StringId RegionNames::Name(uint32_t name) {
  if (name == 0) return 0;
  // Such an id comes again with another text, so it is not cached.
  if (name & ISOPROF_BRIEF_NAME) {
    const std::string text = region_.NameOf(name).text;
    if (text == kReleasedName) tables_.Tally("names.released_before_read");
    return tables_.String(text);
  }
  return Cached(names_.In(tables_), name, kMaxNames,
                [&] { return tables_.String(region_.NameOf(name).text); });
}

IsolateId RegionNames::Isolate(uint64_t handle, std::string_view name) {
  if (handle == 0) return 0;
  return Cached(isolates_.In(tables_), HandleOf(handle), kMaxIsolates, [&] {
    const std::optional<std::string> known =
        name.empty() ? region_.IsolateName(handle) : std::string(name);
    // Its entry has gone to another isolate since.
    if (!known) tables_.Tally("isolates.name_lost");
    const std::string text = known.value_or("[unknown isolate]");
    CachedId id;
    tables_.Renew(id);
    tables_.sink().OnIsolate({id.id, pid_, tables_.String(text), handle});
    return id.id;
  });
}

LocationId RegionNames::InterpreterFrame(uint32_t name, uint32_t line) {
  line = std::min<uint32_t>(line, INT32_MAX);
  return Cached(frames_.In(tables_), uint64_t{name} << 32 | line, kMaxNames, [&] {
    const RegionView::Name function = region_.NameOf(name);
    const Frame frame{Name(name), Name(function.file), line != 0 ? line : function.line,
                      function.line};
    return tables_.AddLocation(
        {.kind = FrameKind::kInterpreted, .frames = {&frame, 1}, .has_symbol = true});
  });
}

}  // namespace isoprof
