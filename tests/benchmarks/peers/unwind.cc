// Unwinds this program's own stack again and again. An item is a frame.
#define UNW_LOCAL_ONLY
#include <benchmark/benchmark.h>
#include <libunwind.h>
#include <pthread.h>

#include <array>
#include <utility>

#include "compat/signal_safe.h"
#include "compat/this_process.h"
#include "tests/support/live_code.h"

namespace isoprof {
namespace {

constexpr size_t kRoom = 256;

void Isoprof(benchmark::State& state) {
  LiveCode code(CurrentPid());
  ucontext_t context;
  getcontext(&context);
  Capture capture{};
  const uint64_t from = capture.header.stack_address =
      signal_safe::ReadContext(&context, capture.header);
  std::vector<char> stack(signal_safe::GuessStackTop(from) - from);
  signal_safe::CopyOrStop(stack.data(), from, stack.size());
  capture.stack = stack;
  std::array<UnwoundFrame, kRoom> room;
  if (code.Unwind(capture, room).end != UnwindEnd::kRoot) state.SkipWithError("the stack is cut");
  int64_t frames = 0;
  while (state.KeepRunning()) frames += std::ssize(code.Unwind(capture, room).frames);
  state.SetItemsProcessed(frames);
}

void UnwStep(benchmark::State& state) {
  unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_PER_THREAD);
  unw_context_t context;
  unw_getcontext(&context);
  int64_t frames = 0;
  while (state.KeepRunning()) {
    unw_cursor_t cursor;
    unw_init_local(&cursor, &context);
    for (++frames; unw_step(&cursor) > 0;) ++frames;
  }
  state.SetItemsProcessed(frames);
}

void UnwBacktrace(benchmark::State& state) {
  std::array<void*, kRoom> room;
  int64_t frames = 0;
  while (state.KeepRunning()) frames += unw_backtrace(room.data(), room.size());
  state.SetItemsProcessed(frames);
}

// Each frame is of another function, with another size.
template <int kDepth>
__attribute__((noinline)) void Below(benchmark::State& state, void (*work)(benchmark::State&)) {
  std::array<char, 16 * (kDepth % 24 + 1)> pad;
  if constexpr (kDepth == 0) {
    work(state);
  } else {
    Below<kDepth - 1>(state, work);
  }
  benchmark::DoNotOptimize(pad.data());
}

void Frames(benchmark::State& state, void (*work)(benchmark::State&)) { Below<30>(state, work); }

BENCHMARK_CAPTURE(Frames, isoprof, Isoprof);
BENCHMARK_CAPTURE(Frames, unw_step, UnwStep);
BENCHMARK_CAPTURE(Frames, unw_backtrace, UnwBacktrace);

}  // namespace
}  // namespace isoprof
