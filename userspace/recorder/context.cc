#include "recorder/context.h"

#include <algorithm>

#include "compat/clock.h"
#include "compat/this_process.h"

namespace isoprof {

// With its debug files a binary takes up to three descriptors, and the targets need some too.
RecorderContext::RecorderContext(RecordSink& sink, const RecorderOptions& given, Backend& source,
                                 std::shared_ptr<const System> machine)
    : options(given),
      backend(source),
      system(std::move(machine)),
      tables(sink),
      modules(std::make_shared<Modules>(system, std::clamp<size_t>(DescriptorLimit() / 8, 4, 512))),
      errands({[] { NameCurrentThread("isoprof-files"); }, 20 * kMillisecond, 64}),
      symbolizer(tables, [&source](uint64_t address) { return source.KernelFunctionAt(address); }),
      now_ns(MonotonicNow()),
      drained_ns(now_ns) {
  stacks.SetMaxDepth(options.sampling.max_depth);
  regions.streams = options.streams;
}

}  // namespace isoprof
