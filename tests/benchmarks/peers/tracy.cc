// The peer of a recorded span. No viewer is connected, so Tracy queues its zones in memory.
#include <benchmark/benchmark.h>

#include <tracy/Tracy.hpp>

namespace {

void Zones(benchmark::State& state) {
  constexpr int kBurst = 100'000;
  while (state.KeepRunningBatch(kBurst)) {
    for (int i = 0; i < kBurst; ++i) {
      ZoneScopedN("span");
    }
  }
}

BENCHMARK(Zones)->Threads(1)->Threads(2);

}  // namespace
