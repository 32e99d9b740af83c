// The peer of a span whose stream is off: one tracepoint that no session has enabled.
#include <benchmark/benchmark.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/benchmarks/peers/lttng_events.h"

namespace {

void Tracepoints(benchmark::State& state) {
  constexpr int kBurst = 100'000;
  while (state.KeepRunningBatch(kBurst)) {
#pragma GCC unroll 8
    for (int i = 0; i < kBurst; ++i) lttng_ust_tracepoint(peer, span);
  }
}

BENCHMARK(Tracepoints);

}  // namespace
