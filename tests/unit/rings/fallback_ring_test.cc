// The fallback's ring, between the real handler and the real reader. What is asserted holds however
// the threads interleave.
#include <gtest/gtest.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <random>
#include <thread>

#include "backends/signal/ring_reader.h"
#include "compat/signal_safe.h"
#include "compat/this_process.h"
#include "in_target/interrupter/handler.h"
#include "in_target/timeline/vm_tables.h"

namespace isoprof {
namespace {

constexpr uint32_t kSampledThreads = 3;

struct Count {
  uint64_t samples = 0;
  int64_t weight = 0;
};

// A capture's VM tag is its serial number times kSampledThreads, plus its thread's index. All else
// follows from that.
int64_t WeightOfTag(uint32_t tag) { return 1 + tag * 7919 % 1000; }
uint32_t FramesOfTag(uint32_t tag) { return tag * 104'729 % 300; }

struct CheckingSink final : CaptureSink {
  void OnCapture(const Capture& capture) override {
    const uint32_t tag = capture.header.vm_tag;
    EXPECT_GT(tag, std::exchange(last_tags[tag % kSampledThreads], tag));
    EXPECT_EQ(capture.header.weight, WeightOfTag(tag));
    EXPECT_EQ(std::count_if(capture.interpreter_frames.begin(), capture.interpreter_frames.end(),
                            [&](const auto& frame) { return frame.anchor == tag; }),
              FramesOfTag(tag));
    ++kept.samples;
    kept.weight += WeightOfTag(tag);
  }
  void OnLoss(uint64_t samples, int64_t weight) override {
    lost.samples += samples;
    lost.weight += weight;
  }
  void OnChangesLost(int64_t) override { ADD_FAILURE() << "one ring spoke for all"; }
  void OnChangesLostOf(uint32_t, int64_t) override {
    ADD_FAILURE() << "the ring was taken for overwritten";
  }
  void OnLastingNote(const std::string& text) override { OnNote(text); }
  bool Follows(uint32_t) override { return true; }
  void OnMapping(uint32_t, const Mapping&) override {}
  void OnFork(uint32_t, uint32_t, uint32_t, uint32_t) override {}
  void OnExec(uint32_t, std::string_view) override {}
  void OnThreadName(uint32_t, uint32_t, std::string_view) override {}
  void OnThreadExit(uint32_t, uint32_t) override {}
  void OnProcessGone(uint32_t) override {}
  void OnTally(std::string_view, uint64_t) override {}
  void OnNote(const std::string&) override {}

  std::array<uint32_t, kSampledThreads> last_tags{};
  Count kept, lost;
};

// Calls the handler as the interrupter's signal would, once for each of these serial numbers.
void BeSampled(VmTables& vm, uint32_t index, uint32_t first, uint32_t count) {
  std::unique_lock lock(vm.mutex);
  isoprof_slot& slot = *vm.slots.Take();
  lock.unlock();
  Summons& summons = g_handler.summonses[slot.state.tid % ISOPROF_BUCKETS][index];
  summons.tid = slot.state.tid;
  for (uint32_t serial = first; serial < first + count; ++serial) {
    const uint32_t tag = slot.state.vm_tag = serial * kSampledThreads + index;
    slot.state.frame_count = FramesOfTag(tag);
    std::fill_n(slot.frames, FramesOfTag(tag), isoprof_interpreter_frame{tag});
    summons.owed_ns = WeightOfTag(tag);
    summons.pending = 1;
    siginfo_t info{};
    info.si_signo = SIGPROF;
    ucontext_t context{};
    HandleSignal(SIGPROF, &info, &context);
  }
  lock.lock();
  vm.slots.Free(slot);
}

class FallbackRing : public testing::TestWithParam<uint64_t> {};

TEST_P(FallbackRing, KeepsOrCountsEveryCaptureWholeAndInOrder) {
  const uint64_t size = GetParam();
  VmTables vm(std::move(*OwnRegion::Create()));
  isoprof_sampling& sampling = vm.region->sampling;
  sampling.has_interrupter = 1;
  sampling.ring_size = g_handler.ring_size = g_handler.ring_limit = size;
  g_handler.wall = true;
  g_handler.region = &*vm.region;
  const BackendOptions options;
  RingReader reader(CurrentPid(), {&*vm.region, [](isoprof_region*) {}}, options);
  ASSERT_TRUE(reader.Ask().ok());
  CheckingSink sink;
  const auto drain = [&] {
    reader.Drain(INT64_MAX, sink);
    g_handler.ring_limit = Acquire(sampling.requests[0].cursor) + size;
  };

  std::mt19937 random(size);
  uint32_t next = 1;
  for (int burst = 0; burst < 60; ++burst) {
    const uint32_t count = random() % 100;
    std::atomic<uint32_t> finished = 0;
    std::vector<std::thread> threads;
    for (uint32_t index = 0; index < kSampledThreads; ++index) {
      threads.emplace_back([&, index] {
        BeSampled(vm, index, next, count);
        ++finished;
      });
    }
    for (; burst % 2 == 0 && finished < kSampledThreads; std::this_thread::yield()) drain();
    for (std::thread& thread : threads) thread.join();
    drain();
    next += count;
  }
  g_handler.region = nullptr;

  Count taken;
  for (uint32_t tag = kSampledThreads; tag < next * kSampledThreads; ++tag, ++taken.samples)
    taken.weight += WeightOfTag(tag);
  EXPECT_EQ(sink.kept.samples + sink.lost.samples, taken.samples);
  EXPECT_EQ(sink.kept.weight + sink.lost.weight, taken.weight);
  EXPECT_GT(sink.lost.samples, 0U) << "the ring never filled";
  EXPECT_GT(sampling.head, 10 * size) << "the ring hardly wrapped";
}

INSTANTIATE_TEST_SUITE_P(Sizes, FallbackRing, testing::Values(32 << 10, 512 << 10));

}  // namespace
}  // namespace isoprof
