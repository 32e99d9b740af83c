// The peer of a recorded span. As for isoprof, the queue is emptied between the timed bursts.
#include <benchmark/benchmark.h>

#include <chrono>
#include <thread>
#include <tracy/Tracy.hpp>

namespace {

void Zones(benchmark::State& state) {
  constexpr int kBurst = 100'000;
  while (state.KeepRunningBatch(kBurst)) {
    for (int i = 0; i < kBurst; ++i) {
      ZoneScopedN("span");
    }
    state.PauseTiming();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    state.ResumeTiming();
  }
}

BENCHMARK(Zones)->Threads(1)->Threads(2);

}  // namespace
