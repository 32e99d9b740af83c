// Gives each site a location at once, and names the new ones in an errand after each round. So no
// capture waits for the target's memory. The draining thread makes every call.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "base/flat_map.h"
#include "runtimes/source_maps/source_maps.h"
#include "runtimes/v8/namer.h"
#include "runtimes/vm_reader.h"

namespace isoprof::v8 {

class Sites {
 public:
  Sites(VmHost& host, std::shared_ptr<Namer> namer) : host_(host), namer_(std::move(namer)) {}

  LocationId LocationOf(const Site& site);
  // Defines what has been named, and asks for the rest. Returns the errand that more waits for, or
  // null.
  const Errand* Tend();

 private:
  struct Known {
    LocationId location = 0;
    int64_t until_ns = 0;
  };
  struct Asked {
    uint64_t key;
    LocationId location;
    int64_t time_ns;
  };
  struct Batch {
    std::vector<Asked> asked;
    std::shared_ptr<Pending<std::vector<NamedSite>>> names;
  };
  struct Unmapped {
    LocationId location;
    std::vector<Call> calls;
  };

  void TakeIn(const Batch& batch);
  // Returns false if a source map has yet to be read, and the location must be defined again then.
  bool Define(LocationId location, const std::vector<Call>& calls);

  VmHost& host_;
  Tables& tables_ = host_.tables();
  const std::shared_ptr<Namer> namer_;
  SourceMaps maps_{host_};
  PerGeneration<FlatMap<Known>> known_;  // by a hash of the site
  std::vector<Asked> new_;
  std::vector<Site> new_sites_;
  std::deque<Batch> batches_;
  std::vector<Unmapped> unmapped_;
  bool has_noted_hidden_calls_ = false;
};

}  // namespace isoprof::v8
