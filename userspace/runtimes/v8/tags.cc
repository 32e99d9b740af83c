#include "runtimes/v8/tags.h"

#include "base/text.h"

namespace isoprof::v8 {

std::string_view TagOfFunction(std::string_view function) {
  // The roots of each kind of work, on an isolate's own thread and on the helpers that all share.
  const std::initializer_list<std::string_view> collecting = {
      "Heap::CollectGarbage",
      "Heap::PerformGarbageCollection",
      "Heap::StartIncrementalMarking",
      "IncrementalMarking::Advance",
      "IncrementalMarking::Step",
      "IncrementalMarkingJob::",
      "ConcurrentMarking::",
      "Scavenger",
      "MarkCompactCollector::",
      "MinorMark",
      "YoungGenerationMarking",
      "Sweeper::",
      "ArrayBufferSweeper::",
      "PageEvacuationJob",
      "PointersUpdatingJob",
      "(anonymous namespace)::ParallelClearingJob",
      "Evacuator::",
      "MemoryAllocator::Unmapper::"};
  const std::initializer_list<std::string_view> compiling = {
      "Compiler::",
      "OptimizingCompileDispatcher::",
      "OptimizingCompileTaskExecutor::",
      "OptimizedCompilationJob::",
      "BackgroundCompileTask::",
      "baseline::BaselineBatchCompiler::",
      "baseline::ConcurrentBaselineCompiler::",
      "maglev::MaglevConcurrentDispatcher::",
      "wasm::WasmCompilationUnit::"};
  constexpr std::string_view kInternal = "v8::internal::";
  if (function == "uv__io_poll" || function == "node::SpinEventLoopInternal") return kEventLoopTag;
  if (function == "Builtins_JSEntry" || function == "Builtins_JSRunMicrotasksEntry")
    return "JavaScript";
  if (!function.starts_with(kInternal)) return {};
  function.remove_prefix(kInternal.size());
  return StartsWithAny(function, collecting)  ? kGcTag
         : StartsWithAny(function, compiling) ? kCompileTag
                                              : "";
}

}  // namespace isoprof::v8
