// What the API's hot calls cost the thread that makes them, through the shared library. Read the
// CPU column: the recorder's thread competes for the cores.
#include <benchmark/benchmark.h>
#include <isoprof/isoprof.h>

#include <cstdio>

#include "compat/ticks.h"

namespace {

// The peer of a span: no way of timing one can cost less.
void TwoCycleCounterReads(benchmark::State& state) {
  for (auto _ : state) {
    benchmark::DoNotOptimize(isoprof::ReadCycleCounter());
    benchmark::DoNotOptimize(isoprof::ReadCycleCounter());
  }
}

// Times `burst` spans at a time. In between, untimed, it waits until the recorder has read them.
void Spans(benchmark::State& state, bool on, int burst) {
  const isoprof_stream stream = isoprof_stream_get(on ? "on" : "off");
  const isoprof_name name = isoprof_intern("span");
  if (isoprof_stream_enabled(stream) != on) state.SkipWithError("the stream is in the wrong state");
  while (state.KeepRunningBatch(burst)) {
#pragma GCC unroll 8
    for (int i = 0; i < burst; ++i) isoprof_span_end(isoprof_span_begin(stream, name));
    if (!on) continue;
    state.PauseTiming();
    isoprof_visit_samples(
        0, [](const isoprof_sample*, void*) { return false; }, nullptr);
    state.ResumeTiming();
  }
}

// What no call into a shared library can undercut.
void EmptyCall(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(isoprof_version());
}

void VmTagChange(benchmark::State& state) {
  isoprof_name tag = isoprof_intern("GC");
  for (auto _ : state) tag = isoprof_set_vm_tag(tag);
}

void UserTagChange(benchmark::State& state) {
  const isoprof_isolate isolate = isoprof_isolate_create("isolate");
  const isoprof_scope scope = isoprof_isolate_enter(isolate);
  isoprof_name tag = isoprof_intern("request");
  for (auto _ : state) tag = isoprof_isolate_set_user_tag(isolate, tag);
  isoprof_isolate_exit(scope);
}

void FramePushAndRestore(benchmark::State& state) {
  const isoprof_name name = isoprof_intern("function");
  for (auto _ : state) isoprof_frame_restore(isoprof_frame_push(name, nullptr));
}

void Allocation(benchmark::State& state) {
  for (auto _ : state) isoprof_allocation(&state, 64);
}

void Deallocation(benchmark::State& state) {
  for (auto _ : state) isoprof_deallocation(&state);
}

void IsolateEnterAndExit(benchmark::State& state) {
  const isoprof_isolate isolate = isoprof_isolate_create("isolate");
  for (auto _ : state) isoprof_isolate_exit(isoprof_isolate_enter(isolate));
}

BENCHMARK(TwoCycleCounterReads)->Threads(1)->Threads(2);
BENCHMARK_CAPTURE(Spans, recorded, true, 100'000)->Threads(1)->Threads(2);
BENCHMARK_CAPTURE(Spans, disabled, false, 100'000);
BENCHMARK(EmptyCall);
BENCHMARK(VmTagChange);
BENCHMARK(UserTagChange);
BENCHMARK(FramePushAndRestore);
BENCHMARK(Allocation);
BENCHMARK(Deallocation);
BENCHMARK(IsolateEnterAndExit);

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const isoprof_sampling_options options{
      .size = sizeof options, .backend = ISOPROF_BACKEND_NONE, .streams = "on"};
  if (isoprof_init(nullptr) != ISOPROF_OK || isoprof_start(&options) != ISOPROF_OK) {
    std::fprintf(stderr, "cannot record: %s\n", isoprof_last_error());
    return 1;
  }
  benchmark::RunSpecifiedBenchmarks();
  isoprof_shutdown();
}
