// All that one pass over a source learns: the tables, how the source's ids map to theirs, and the
// facts that may come later than the samples that they bear on.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/flat_map.h"
#include "base/result.h"
#include "model/record_sink.h"
#include "profile/isolate_runs.h"
#include "profile/profile.h"

namespace isoprof {

// A source past either limit is refused.
constexpr uint32_t kMaxProfileDepth = 1 << 18;
constexpr uint64_t kMaxDefinitionBytes = uint64_t{2} << 30;

// From a source's id to what stands for it. An id that was never defined gives zero.
template <typename Value>
class IdMap {
 public:
  void Set(uint32_t id, Value value) {
    if (id == 0) return;
    // Most sources count their ids up from 1.
    if (id >= dense_.size() && sparse_.size() == 0 && id < 4 * ++count_ + 4096)
      dense_.resize(id + 1);
    (id < dense_.size() ? dense_[id] : sparse_[id]) = value;
  }
  Value Get(uint32_t id) const {
    if (id < dense_.size()) return dense_[id];
    const Value* value = sparse_.Find(id);
    return value ? *value : Value{};
  }

 private:
  std::vector<Value> dense_ = std::vector<Value>(1);
  FlatMap<Value> sparse_;
  uint64_t count_ = 0;
};

// The earliest times of what is yet to come.
struct Horizon {
  int64_t samples_ns = INT64_MAX;
  int64_t events_ns = INT64_MAX;
  int64_t losses_ns = INT64_MAX;
};

struct StackFacts {
  StackId id = 0;
  StringId vm_tag = 0;  // of the location nearest the leaf that has one
  bool truncated = false;
  bool named = false;
  bool has_script = false;  // with a name
  bool is_in_loop = false;  // its last script function is an event loop
};

inline std::pair<uint32_t, int64_t> PlaceOfRelease(const Release& release) {
  return {release.pid, release.sampled_ns};
}

struct Catalog {
  RunInfo info;  // its times cover every record
  ProfileTables tables;
  std::map<std::string, uint64_t> tallies;
  std::vector<std::string> notes;
  std::set<StringId> vm_tags;
  std::set<StringId> user_tags;
  std::set<StringId> cgroups;
  std::set<StringId> titles;
  uint64_t events = 0;
  uint64_t flows = 0;                // the ends among those
  std::vector<Horizon> horizons{1};  // at the start of each stretch, and at the end
  IsolateRuns runs;
  IsolateRuns tag_runs;
  std::vector<Release> releases;  // by PlaceOfRelease()

  IdMap<StringId> strings;
  IdMap<StackFacts> stacks;
  IdMap<ThreadId> threads;
  IdMap<IsolateId> isolates;
};

Result<Catalog> ReadCatalog(const RecordSource& source);

}  // namespace isoprof
