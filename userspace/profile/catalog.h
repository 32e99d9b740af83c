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
    if (id != 0) map_[id] = value;
  }
  Value Get(uint32_t id) const {
    const Value* value = id == 0 ? nullptr : map_.Find(id);
    return value ? *value : Value{};
  }

 private:
  FlatMap<Value> map_;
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
  uint64_t timed_records = 0;  // samples, events and losses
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
