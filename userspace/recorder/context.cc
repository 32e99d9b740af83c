#include "recorder/context.h"

#include <algorithm>

#include "compat/clock.h"
#include "compat/this_process.h"

namespace isoprof {

namespace {

// With its debug files a binary takes up to three descriptors, and the targets need some too. A
// wide scope is to make do with 1,024 in all.
size_t MostOpenModules(const Scope& scope) {
  return std::clamp<size_t>(DescriptorLimit() / 8, 4, scope.is_wide() ? 160 : 512);
}

}  // namespace

RecorderContext::RecorderContext(RecordSink& sink, const RecorderOptions& given, Backend& source,
                                 std::shared_ptr<const System> machine)
    : options(given),
      backend(source),
      system(std::move(machine)),
      tables(sink),
      modules(std::make_shared<Modules>(system, MostOpenModules(given.sampling.scope))),
      errands({[] { NameCurrentThread("isoprof-files"); }, 20 * kMillisecond, 64}),
      symbolizer(
          tables, [&source](uint64_t address) { return source.KernelFunctionAt(address); },
          given.sampling.scope.is_wide() ? kSecond : 50 * kMillisecond),
      now_ns(MonotonicNow()),
      drained_ns(now_ns) {
  stacks.SetMaxDepth(options.sampling.max_depth);
  regions.streams = options.streams;
}

StringId RecorderContext::CgroupOf(uint64_t id) {
  if (id == 0) return 0;
  StringId& path = cgroups_.In(tables)[id];
  return path != 0 ? path : path = tables.String(backend.CgroupPathOf(id));
}

void RecorderContext::CloseIdleModules() {
  if (closing_.IsDue())
    errands.Post(closing_lane_, [all = modules] { return all->CloseIdle(), true; });
}

}  // namespace isoprof
