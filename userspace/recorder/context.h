// What the targets of one recorder share. The draining thread alone uses it.
#pragma once

#include <functional>
#include <memory>

#include "base/errands.h"
#include "base/units.h"
#include "compat/pace.h"
#include "model/backend.h"
#include "recorder/modules.h"
#include "recorder/recorder.h"
#include "recorder/stack_builder.h"
#include "recorder/symbolizer.h"
#include "runtimes/region/region_context.h"

namespace isoprof {

// An errand that has not moved for so long is stuck, and its target goes on without it.
constexpr int64_t kErrandPatience = 2 * kSecond;

struct RecorderContext {
  RecorderContext(RecordSink& sink, const RecorderOptions& given, Backend& source,
                  std::shared_ptr<const System> machine);

  // Starts a new generation of the tables if they have grown large. No id may be in use.
  void LimitTables() {
    // About 25 MB of stacks and strings.
    constexpr size_t kMaxTableEntries = 500'000;
    if (tables.size() > kMaxTableEntries) tables.Forget();
  }

  StringId CgroupOf(uint64_t id);
  // Call it now and then.
  void CloseIdleModules();

  const RecorderOptions options;
  Backend& backend;
  const std::shared_ptr<const System> system;
  Tables tables;
  const std::shared_ptr<Modules> modules;
  Errands errands;  // all but naming, since captures wait for these
  Symbolizer symbolizer;
  StackBuilder stacks{tables, symbolizer};
  RegionContext regions;
  RecorderProgress progress;

  int64_t now_ns;            // the backend is sending what happened until this time,
  int64_t drained_ns;        // and has sent all that happened until this one
  bool is_launched = false;  // all targets descend from a command that the runtimes have prepared
  size_t held_bytes = 0;     // in all the backlogs
  uint64_t sites_epoch = 0;  // see AddressSpace

 private:
  PerGeneration<FlatMap<StringId>> cgroups_;
  Pace closing_{5 * kSecond, 5 * kSecond};
  const std::shared_ptr<Lane> closing_lane_ = errands.NewLane();
};

}  // namespace isoprof
