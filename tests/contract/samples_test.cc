// What a sample holds, and how the host gets it.
#include <algorithm>
#include <atomic>
#include <thread>

#include "tests/contract/support.h"

namespace contract {
namespace {

using testing::IsEmpty;

class Registered : public Contract {
 protected:
  void SetUp() override {
    Contract::SetUp();
    EXPECT_OK(isoprof_thread_register("main"));
  }
};
class Stacks : public Registered {};
class Sampling : public Registered {};
class Buffers : public Contract {};

// Inlined calls stand before WorkA where the binary describes them.
Names From(const std::string& function, const Sample& sample) {
  const Names all = sample.Functions();
  return {std::find(all.begin(), all.end(), function), all.end()};
}

Samples SamplesOfWorkA() {
  Samples samples = In("WorkA");
  EXPECT_GE(samples.size(), 3U) << kStatistical;
  return samples;
}

void ExpectWholeRecursion(int depth) {
  for (const Sample& sample : SamplesOfWorkA()) {
    ASSERT_EQ(sample.Count("Recurse"), static_cast<size_t>(depth));
    ASSERT_EQ(sample.Count("[truncated]"), 0U);
  }
}

TEST_F(Stacks, ReachTheRootThroughTheCLibrary) {
  START();
  UntilSampled(50 * kMs, SortSlowly);
  for (const Sample& sample : SamplesOfWorkA()) {
    ASSERT_EQ(From("WorkA", sample).at(1), "CompareSlowly");
    ASSERT_THAT(From("CompareSlowly", sample), testing::Contains("SortSlowly"));
    ASSERT_THAT(From("SortSlowly", sample), testing::Contains("main"));
    ASSERT_EQ(sample.Count("[truncated]"), 0U);
  }
}

TEST_F(Stacks, ReachTheRootThroughASignalHandler) {
  START();
  UntilSampled(50 * kMs, RaiseSignal);
  for (const Sample& sample : SamplesOfWorkA()) {
    ASSERT_EQ(From("WorkA", sample).at(1), "HandleSlowly");
    ASSERT_THAT(From("HandleSlowly", sample), testing::Contains("RaiseSignal"));
    ASSERT_THAT(From("RaiseSignal", sample), testing::Contains("main"));
    ASSERT_EQ(sample.Count("[truncated]"), 0U);
  }
}

TEST_F(Stacks, AreWholeAt500FramesOnAnotherThread) {
  // ThreadSanitizer keeps nearly a megabyte at the top of each stack, and slows each copy of it.
  START(.period_us = 40'000);
  std::thread([] {
    EXPECT_OK(isoprof_thread_register("deep"));
    UntilSampled(280 * kMs, [] { Recurse(500); });
  }).join();
  ExpectWholeRecursion(500);
}

TEST_F(Stacks, AreWholeAt4000Frames) {
  START(.period_us = 10'000);
  UntilSampled(150 * kMs, [] { Recurse(4000); });
  ExpectWholeRecursion(4000);
}

TEST_F(Stacks, InterleaveInterpreterFramesWithNativeOnes) {
  const isoprof_name outer = isoprof_intern_function("outer", "app.js", 10);
  const isoprof_name inner = isoprof_intern_function("inner", "lib.js", 20);
  const isoprof_name callback = isoprof_intern("callback");
  START();
  UntilSampled(60 * kMs, [&] { RunScript(outer, inner, callback), WorkB(1); });
  for (const Sample& sample : SamplesOfWorkA()) {
    Names functions = From("WorkA", sample);
    functions.resize(7);
    ASSERT_EQ(functions, (Names{"WorkA", "callback", "RunCallback", "CallBuiltin", "inner", "outer",
                                "RunScript"}));
    Names places;
    for (const Frame& frame : sample.frames) {
      if (frame.kind == ISOPROF_FRAME_INTERPRETED)
        places.push_back(frame.file + ":" + std::to_string(frame.line));
    }
    ASSERT_EQ(places, (Names{":0", "lib.js:20", "app.js:12"}));
  }
  const Samples after = In("WorkB");
  EXPECT_FALSE(after.empty());
  EXPECT_THAT(In("outer", after), IsEmpty());
  EXPECT_THAT(In("callback", after), IsEmpty());
}

// Compiled functions stand in for generated code. It changes many times between two reads of it.
TEST_F(Stacks, NameGeneratedCodeForItsOwnTime) {
  const auto* a = reinterpret_cast<const void*>(WorkA);
  const auto* b = reinterpret_cast<const void*>(WorkB);
  const auto run = [](const char* phase, void (*work)(int)) {
    isoprof_set_vm_tag(isoprof_intern(phase));
    work(1);
    isoprof_set_vm_tag(0);
  };
  START();
  UntilSampled(200 * kMs, [&] {
    isoprof_code_add(a, kFunctionBytes, "first");
    run("added", WorkA);
    isoprof_code_add(a, kFunctionBytes, "second");
    run("replaced", WorkA);
    isoprof_code_move(a, b);
    run("moved from", WorkA);
    run("moved to", WorkB);
    isoprof_code_remove(b);
    run("removed", WorkB);
  });
  const NameSet candidates{"WorkA", "WorkB", "first", "second"};
  NameSet seen;
  for (const Sample& sample : Buffered()) {
    for (const Frame& frame : sample.frames) {
      if (!candidates.contains(frame.function)) continue;
      seen.insert(sample.vm_tag + ": " + frame.function +
                  (frame.kind == ISOPROF_FRAME_JIT ? " JIT" : ""));
      break;
    }
  }
  EXPECT_EQ(seen, (NameSet{"added: first JIT", "replaced: second JIT", "moved from: WorkA",
                           "moved to: second JIT", "removed: WorkB"}));
}

TEST_F(Sampling, ThePeriodCanChangeWhileItRuns) {
  START();
  UntilSampled(100 * kMs);
  EXPECT_OK(isoprof_set_period(20'000));
  UntilSampled(300 * kMs, [] { WorkB(1); });
  EXPECT_OK(isoprof_set_period(1000));
  UntilSampled(100 * kMs, [] { Recurse(1); });

  const Samples samples = Buffered();
  const Samples slow = In("WorkB", samples);
  Samples first = In("WorkA", samples);
  std::erase_if(first, [](const Sample& sample) { return sample.Count("Recurse") > 0; });
  // A thread that shares its CPU skips some ticks, so only the lower bounds are tight.
  EXPECT_GT(MedianGap(slow), 15 * kMs) << kStatistical;
  for (const Samples& fast : {first, In("Recurse", samples)}) {
    EXPECT_GT(MedianGap(fast), kMs * 3 / 4) << kStatistical;
    EXPECT_LT(MedianGap(fast), 5 * kMs) << kStatistical;
    EXPECT_GT(Weight(slow) / slow.size(), 3 * Weight(fast) / fast.size()) << kStatistical;
  }
}

TEST_F(Sampling, TheDepthCanChangeWhileItRuns) {
  const auto run = [](const char* phase) {
    isoprof_set_vm_tag(isoprof_intern(phase));
    UntilSampled(20 * kMs, [] { Recurse(100); });
  };
  START(.max_depth = 16);
  run("16");
  EXPECT_OK(isoprof_set_max_depth(1000));
  run("1000");
  EXPECT_OK(isoprof_set_max_depth(32));
  run("32");
  NameSet seen;
  for (const Sample& sample : SamplesOfWorkA()) {
    const bool cut = sample.frames.back().function == "[truncated]";
    seen.insert(sample.vm_tag + (cut ? " cuts to " : " keeps ") +
                std::to_string(sample.Count("Recurse")));
  }
  EXPECT_EQ(seen, (NameSet{"16 cuts to 15", "1000 keeps 100", "32 cuts to 31"}));
}

TEST_F(Sampling, StopsAndStartsAfresh) {
  START();
  EXPECT_EQ(isoprof_start(nullptr), ISOPROF_ERROR_STATE);
  UntilSampled(20 * kMs, [] { WorkB(1); });
  EXPECT_OK(isoprof_stop());
  EXPECT_EQ(isoprof_stop(), ISOPROF_ERROR_STATE);
  EXPECT_EQ(isoprof_set_period(500), ISOPROF_ERROR_STATE);
  const size_t count = Buffered().size();
  WorkB(20);
  EXPECT_EQ(Buffered().size(), count);
  EXPECT_EQ(Write().samples, static_cast<int64_t>(count));

  EXPECT_OK(isoprof_start(nullptr));
  UntilSampled(20 * kMs);
  EXPECT_OK(isoprof_stop());
  SamplesOfWorkA();
  EXPECT_THAT(In("WorkB"), IsEmpty());
  EXPECT_EQ(SampledTime(), Weight(Buffered()));
}

struct Calls {
  static void Keep(const isoprof_sample* sample, void* data) {
    auto& calls = *static_cast<Calls*>(data);
    const std::lock_guard lock(calls.mutex);
    calls.samples.emplace_back(*sample);
    calls.registers.push_back(*sample->registers);
    calls.thread = std::this_thread::get_id();
    calls.stopping = isoprof_stop();
  }

  std::mutex mutex;
  Samples samples;
  std::vector<isoprof_registers> registers;
  std::thread::id thread;
  isoprof_status stopping = ISOPROF_OK;
};

TEST_F(Sampling, AThreadsCallbackGetsItsRegistersAndFrames) {
  Calls calls;
  START();
  EXPECT_OK(isoprof_thread_set_callback(Calls::Keep, &calls));
  std::thread([] {
    EXPECT_OK(isoprof_thread_register("other"));
    UntilSampled(20 * kMs, [] { WorkB(1); });
  }).join();
  const uintptr_t stack = StackPosition();
  const auto has_enough = [&] {
    const std::lock_guard lock(calls.mutex);
    return calls.samples.size() >= 40;
  };
  while (!has_enough() && SampledTime() < 10'000 * kMs) WorkA(5);
  EXPECT_OK(isoprof_thread_set_callback(nullptr, nullptr));
  const size_t count = calls.samples.size();
  UntilSampled(30 * kMs);
  EXPECT_OK(isoprof_stop());

  EXPECT_EQ(calls.samples.size(), count);
  EXPECT_NE(calls.thread, std::this_thread::get_id());
  EXPECT_EQ(calls.stopping, ISOPROF_ERROR_STATE);
  EXPECT_EQ(Distinct(calls.samples, &Sample::thread_name), NameSet{"main"});
  int in_the_loop = 0;
  for (size_t i = 0; i < count; ++i) {
    if (calls.samples[i].Count("WorkA") == 0) continue;
    const isoprof_registers& registers = calls.registers[i];
    ASSERT_EQ(calls.samples[i].Count("main"), 1U);
    ASSERT_LT(registers.pc - reinterpret_cast<uintptr_t>(WorkA), kFunctionBytes);
    ASSERT_LT(registers.sp + 256 - stack, 512U);
    ASSERT_THAT(registers.general, testing::Contains(registers.sp));
    ASSERT_THAT(registers.general, testing::Contains(registers.fp));
    in_the_loop += std::ranges::count(registers.general, kMultiplier) > 0;
  }
  EXPECT_GE(in_the_loop, 10) << kStatistical;
}

TEST_F(Sampling, ABriefThreadsCallbackGetsEverySample) {
  Calls calls;
  START();
  std::thread([&] {
    EXPECT_OK(isoprof_thread_set_callback(Calls::Keep, &calls));
    EXPECT_OK(isoprof_thread_register("brief"));
    UntilSampled(5 * kMs, [] { WorkB(1); });
  }).join();
  EXPECT_OK(isoprof_stop());
  EXPECT_GT(In("WorkB").size(), 0U);
  EXPECT_EQ(In("WorkB", calls.samples).size(), In("WorkB").size());
}

TEST_F(Buffers, ABusyIsolateEvictsOnlyFromTheSharedOne) {
  const isoprof_isolate before = isoprof_isolate_create("private before the start");
  const isoprof_isolate sharing = isoprof_isolate_create("sharing");
  const isoprof_isolate busy = isoprof_isolate_create("busy");
  EXPECT_OK(isoprof_isolate_set_buffer(before, 5));
  START(.buffer_samples = 20);
  const isoprof_isolate after = isoprof_isolate_create("private after the start");
  EXPECT_OK(isoprof_isolate_set_buffer(after, 100'000));
  for (const isoprof_isolate quiet : {after, before, sharing}) {
    Until([&] { return SampledTime(quiet) >= 30 * kMs && Buffered(quiet).size() >= 5; },
          [&] { WorkIn(quiet, WorkA); });
  }
  const int64_t busy_since_ns = isoprof_now();
  Until([&] { return Buffered().size() >= 25 && Buffered(sharing).empty(); },
        [&] { WorkIn(busy, WorkB, 10); });
  EXPECT_OK(isoprof_stop());

  EXPECT_EQ(Buffered(before).size(), 5U);
  EXPECT_EQ(Weight(Buffered(after)), SampledTime(after));
  const Samples all = Buffered();
  ASSERT_EQ(all.size(), 20 + 5 + Buffered(after).size());
  EXPECT_GT(all.back().time_ns, busy_since_ns);
  EXPECT_GE(SampledTime(sharing), 30 * kMs);
}

TEST_F(Buffers, AVisitorSeesWholeSamplesWhileSamplingGoesOn) {
  START(.buffer_samples = 50);
  std::atomic<bool> done = false;
  const auto work = [&](const char* function, void (*leaf)(int)) {
    EXPECT_OK(isoprof_thread_register(function));
    while (!done) {
      const isoprof_isolate isolate = isoprof_isolate_create(function);
      isoprof_isolate_set_user_tag(isolate, isoprof_intern(function));
      isoprof_set_vm_tag(isoprof_intern(function));
      WorkIn(isolate, leaf);
      isoprof_set_vm_tag(0);
      isoprof_isolate_destroy(isolate);
    }
  };
  std::thread a(work, "WorkA", WorkA);
  std::thread b(work, "WorkB", WorkB);
  std::set<Names> seen;
  Until([&] { return SampledTime() >= 400 * kMs && seen.size() >= 2; },
        [&] {
          const Samples samples = Buffered();
          EXPECT_LE(samples.size(), 50U);
          EXPECT_TRUE(std::ranges::is_sorted(samples, {}, &Sample::time_ns));
          for (const char* function : {"WorkA", "WorkB"}) {
            for (const Sample& sample : In(function, samples)) {
              seen.insert({function, sample.thread_name, sample.isolate_name, sample.vm_tag,
                           sample.user_tag});
              EXPECT_EQ(sample.Count("[truncated]") + sample.Count(""), 0U);
            }
          }
        });

  // A visitor that waits for more samples would wait for ever if it held the recorder up.
  int visits = 0;
  const auto wait_once = [](const isoprof_sample*, void* count) {
    UntilSampled(20 * kMs, std::this_thread::yield);
    return ++*static_cast<int*>(count) == 0;
  };
  EXPECT_OK(isoprof_visit_samples(0, wait_once, &visits));
  done = true;
  a.join();
  b.join();
  EXPECT_EQ(visits, 1);
  EXPECT_EQ(seen, (std::set{Names(5, "WorkA"), Names(5, "WorkB")}));
}

}  // namespace
}  // namespace contract
