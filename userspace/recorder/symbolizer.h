// Gives code addresses their locations, and names them in errands, since reading debug information
// can take seconds. The draining thread makes every call.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/errands.h"
#include "recorder/loaded_module.h"

namespace isoprof {

class Symbolizer {
 public:
  using KernelNamer = std::function<std::string(uint64_t address)>;

  // Waking a thread costs more than a few names do, so it asks for new ones once an interval.
  Symbolizer(Tables& tables, KernelNamer kernel_namer, int64_t interval_ns);

  // Names are read with the rights that the caller has now.
  void Start() { errands_.RenewThreads(); }

  // Reading names would slow a brief program that uses all of its `cpus`. So until then, they are
  // put off for as long as samples come from each.
  void YieldUntil(int64_t time_ns, size_t cpus);
  void OnBusy(uint16_t cpu) {
    if (cpus_ != 0) busy_cpus_.insert(cpu);
  }
  // Of a sampled process, at its exit or exec. Its files may be overwritten from now on, so only
  // the names of the system's files can wait, which are replaced whole.
  void OnProcessGone() { has_process_gone_ = true; }

  // Defines a location on first use, and again from Deliver() when its name is known.
  LocationId LocationOf(CodePlace& place) {
    return tables_.IsCurrent(place.location) ? place.location.id : Add(place);
  }
  // Names it at once, since that is quick and may take a capability that errands lack.
  LocationId KernelLocationOf(uint64_t address);

  // Now and then, asks for the new names. Delivers a bounded number of those that are ready.
  void Deliver(int64_t now_ns);
  size_t modules_to_ask() const { return new_.size(); }
  // Waits for as long as any reading goes on.
  void DeliverAll();
  // The result tells whether all the names that are wanted now have been delivered.
  std::function<bool()> Mark();

 private:
  struct Batch {
    std::shared_ptr<LoadedModule> module;
    std::vector<LocationId> locations;
    std::vector<uint64_t> addresses;
    std::shared_ptr<Pending<std::vector<AddressName>>> names;
    uint64_t serial = 0;
  };
  struct BusyLane {
    std::shared_ptr<Lane> lane;
    size_t batches = 0;
  };

  LocationId Add(CodePlace& place);
  bool Yields(int64_t now_ns);
  void Ask(bool spares_system = false);
  void DeliverReady(size_t most_names);
  void Define(const Batch& batch);

  Tables& tables_;
  const KernelNamer kernel_namer_;
  const int64_t interval_ns_;
  PerGeneration<FlatMap<LocationId>> kernel_locations_;
  std::vector<Batch> new_;
  std::unordered_map<const LoadedModule*, size_t> new_by_module_;
  std::list<Batch> asked_;  // the oldest first
  std::unordered_map<const LoadedModule*, BusyLane> lanes_;
  uint64_t last_serial_ = 0;
  int64_t asked_ns_ = 0;
  int64_t delivered_ns_ = 0;
  int64_t yields_until_ns_ = 0;
  size_t cpus_ = 0;               // 0 unless it may yield
  std::set<uint16_t> busy_cpus_;  // since the last delivery
  bool has_process_gone_ = false;
  Errands errands_;
};

}  // namespace isoprof
