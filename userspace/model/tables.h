// Gives ids to strings and stacks, and defines each to the sink on first use. To bound its memory
// it can forget all that it has defined, which starts a new generation; ids are not reused.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/flat_map.h"
#include "model/record_sink.h"

namespace isoprof {

// An id that its holder keeps, and that is good for one generation.
struct CachedId {
  uint32_t id = 0;
  uint32_t generation = 0;
};

class Tables {
 public:
  explicit Tables(RecordSink& sink) : sink_(sink) {}

  RecordSink& sink() { return sink_; }

  StringId String(std::string_view text);
  StackId Stack(StackId caller, LocationId location) {
    StackId& id = stacks_[uint64_t{caller} << 32 | location];
    if (id == 0) sink_.OnStack({id = NextId(last_stack_), caller, location});
    return id;
  }
  // For a location that the caller defines.
  LocationId NewLocationId() { return NextId(last_location_); }
  // Defines `location` under a new id.
  LocationId AddLocation(Location location);
  // A location that is known by its name alone.
  LocationId NamedLocation(FrameKind kind, std::string_view name, bool has_symbol);

  // Returns true if `cached` was given a new id, which the caller must now define.
  bool Renew(CachedId& cached);
  bool IsCurrent(const CachedId& cached) const { return cached.generation == generation_; }

  CachedId Cache(uint32_t id) const { return {id, generation_}; }
  uint32_t generation() const { return generation_; }

  // Running totals, of which the sink hears only those that have changed.
  void Tally(std::string_view name, uint64_t increment = 1);
  void SendTallies();
  // The sink hears a note once a generation. Each piece of a long run begins a generation, and so
  // gets the notes that concern it.
  void Note(const std::string& text);
  // This one is also sent at the start of every later generation.
  void LastingNote(const std::string& text);

  size_t size() const { return stacks_.size() + strings_.size() + notes_.size(); }
  void Forget();

 private:
  struct TextHash {
    using is_transparent = void;
    size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
  };
  struct Total {
    uint64_t value = 0;
    uint64_t sent = 0;
  };

  static uint32_t NextId(uint32_t& last) { return last = last % (UINT32_MAX - 1) + 1; }

  RecordSink& sink_;
  std::unordered_map<std::string, StringId, TextHash, std::equal_to<>> strings_;
  FlatMap<StackId> stacks_;
  FlatMap<LocationId> named_locations_;
  std::map<std::string, Total, std::less<>> tallies_;
  std::set<std::string> notes_;
  std::vector<std::string> lasting_notes_;
  uint32_t generation_ = 1;
  uint32_t last_string_ = 0;
  uint32_t last_stack_ = 0;
  uint32_t last_location_ = 0;
  uint32_t last_other_ = 0;
};

// A cache of ids, which starts empty in each generation.
template <typename Cache>
class PerGeneration {
 public:
  Cache& In(const Tables& tables) {
    if (generation_ != tables.generation()) {
      cache_ = Cache();
      generation_ = tables.generation();
    }
    return cache_;
  }

 private:
  Cache cache_{};
  uint32_t generation_ = 0;
};

}  // namespace isoprof
