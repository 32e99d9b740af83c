#include <gmock/gmock.h>

#include <iostream>
#include <optional>
#include <random>

#include "store/memory/record_store.h"
#include "tests/support/counted_heap.h"

namespace isoprof {
namespace {

using testing::ElementsAre;

std::vector<int64_t> Times(const SampleBuffer& buffer) {
  std::vector<int64_t> times;
  for (const Sample& sample : buffer.All()) times.push_back(sample.time_ns);
  return times;
}

TEST(SampleBuffer, KeepsTheNewestOfEachRingInOrderOfTime) {
  SampleBuffer buffer(3);
  buffer.SetPrivate(7, 2);
  for (const int64_t time_ns : {1, 2, 7}) buffer.Add({time_ns}, 7);
  for (const int64_t time_ns : {3, 4, 5, 6, 8}) buffer.Add({time_ns}, time_ns % 2);
  EXPECT_THAT(Times(buffer), ElementsAre(2, 5, 6, 7, 8));
  EXPECT_EQ(buffer.evicted(), 3U);
  buffer.SetPrivate(7, 1);
  EXPECT_THAT(Times(buffer), ElementsAre(5, 6, 7, 8));
}

TEST(SampleBuffer, SamplesThatGoBackToTheSharedRingCountAsItsNewest) {
  SampleBuffer buffer(3);
  buffer.SetPrivate(7, 10);
  for (const int64_t time_ns : {1, 2}) buffer.Add({time_ns}, 7);
  for (const int64_t time_ns : {4, 6}) buffer.Add({time_ns}, 0);
  buffer.SetPrivate(7, 0);
  EXPECT_THAT(Times(buffer), ElementsAre(1, 2, 6));
  buffer.Add({7}, 7);
  EXPECT_THAT(Times(buffer), ElementsAre(1, 2, 7));
}

TEST(SampleBuffer, KeepsOrCountsEverySampleWhateverTheRingsDo) {
  std::mt19937 random(1);
  SampleBuffer buffer(50);
  size_t capacities[4] = {50};
  for (int64_t added = 1; added <= 5000; ++added) {
    const uint32_t isolate = random() % 4;
    if (isolate != 0 && random() % 50 == 0)
      buffer.SetPrivate(isolate, capacities[isolate] = random() % 4 * 10);
    buffer.Add({.time_ns = added, .weight = -added}, isolate);
    const std::vector<Sample> kept = buffer.All();
    ASSERT_EQ(kept.size() + buffer.evicted(), added);
    ASSERT_LE(kept.size(), capacities[0] + capacities[1] + capacities[2] + capacities[3]);
    int64_t last_ns = 0;
    for (const Sample& sample : kept) {
      ASSERT_GT(sample.time_ns, std::exchange(last_ns, sample.time_ns));
      ASSERT_EQ(sample.weight, -last_ns);
    }
    ASSERT_EQ(last_ns, added);
  }
}

TEST(EventBuffer, KeepsAnUnbrokenRunOfTheNewestWhateverTheirSizes) {
  std::mt19937 random(1);
  EventBuffer buffer(4000);
  std::vector<std::string> texts;
  for (int64_t added = 0; added < 2000; ++added) {
    // Some are larger than the buffer.
    std::string text(random() % 5000 >> random() % 12, static_cast<char>(random()));
    texts.push_back(text);
    const Argument arguments[] = {{1, text}, {2, added}, {3, text}};
    buffer.OnEvent({.time_ns = added, .text = text, .arguments = {arguments, random() % 4}});
    text.assign(text.size(), '?');
    uint64_t next = buffer.evicted();
    buffer.ForEach([&](const Event& event) {
      EXPECT_EQ(event.time_ns, next);
      EXPECT_EQ(event.text, texts.at(next++));
      for (size_t i = 0; i < event.arguments.size(); i += 2)
        EXPECT_EQ(std::get<std::string_view>(event.arguments[i].value), event.text);
    });
    ASSERT_EQ(next, texts.size());
    ASSERT_TRUE(text.size() > 1000 || buffer.evicted() < texts.size());
  }
}

TEST(EventBuffer, OwnsItsTextAndKeepsTheNewestWithinItsBytes) {
  constexpr size_t kBytes = 100'000;
  const size_t before = LiveHeapBytes();
  std::optional<EventBuffer> buffer(kBytes);
  for (int i = 0; i < 5000; ++i) {
    const std::string name = std::to_string(i);
    const std::string value = "value of " + name;
    const Argument arguments[] = {{1, int64_t{i}}, {2, value}};
    buffer->OnEvent({.text = name, .arguments = arguments});
  }
  EXPECT_LT(LiveHeapBytes() - before, kBytes * 3 / 2);
  const EventBuffer copy = *buffer;
  buffer.reset();
  auto next = static_cast<int64_t>(copy.evicted());
  EXPECT_LT(next, 4800);
  copy.ForEach([&](const Event& event) {
    EXPECT_EQ(event.text, std::to_string(next));
    EXPECT_EQ(std::get<std::string_view>(event.arguments[1].value),
              "value of " + std::to_string(next));
    EXPECT_EQ(std::get<int64_t>(event.arguments[0].value), next++);
  });
  EXPECT_EQ(next, 5000);
}

TEST(Definitions, FindsStacksWhoseIdsHaveWrappedAround) {
  Definitions definitions;
  for (const StackId id : {UINT32_MAX - 2, UINT32_MAX - 1, 1U, 3U})
    definitions.OnStack({id, 0, id});
  for (const StackId id : {UINT32_MAX - 2, UINT32_MAX - 1, 1U, 3U})
    EXPECT_EQ(definitions.StackOf(id).location, id);
  for (const StackId id : {0U, 2U, 4U}) EXPECT_EQ(definitions.StackOf(id).id, 0U);
}

TEST(RecordStore, DropsOnlyTheDefinitionsThatNothingKeptUses) {
  RecordStore store(1, 10'000);
  for (const uint32_t id : {10, 20}) {
    for (uint32_t string = id; string < id + 5; ++string) store.OnString(string, "text");
    const Frame frame{.function = id};
    store.OnModule({.id = id, .path = id + 1});
    store.OnLocation({.id = id, .module = id, .frames = {&frame, 1}});
    store.OnStack({id, 0, id});
    store.OnStack({id + 1, id, id});
    store.OnThread({.id = id, .name = id + 2});
    store.OnIsolate({.id = id, .name = id + 3});
    store.OnSample({.stack = id + 1, .thread = id, .isolate = id, .vm_tag = id + 4});
  }
  store.OnEvent({.isolate = 10, .name = 14});
  store.OnForget();
  std::vector<StringId> kept;
  for (StringId id = 0; id < 30; ++id) {
    if (!store.StringOf(id).empty()) kept.push_back(id);
  }
  EXPECT_THAT(kept, ElementsAre(13, 14, 20, 21, 22, 23, 24));
  EXPECT_EQ(store.StackOf(11).id, 0U);
  EXPECT_EQ(store.StackOf(store.StackOf(21).caller).location, 20U);
}

TEST(RecordStore, KeepsAReleaseOrAWakeForAsLongAsItsSample) {
  RecordStore store(100, 1000);
  store.OnThread({1, 5, 5});
  store.OnThread({2, 5, 6});
  store.OnIsolate({1, 5, 0, 7});
  store.samples().SetPrivate(7, 10);
  for (int64_t time_ns = 10; time_ns < 1'000'000; time_ns += 10) {
    const uint32_t quiet = time_ns == 10;
    store.OnWake({.time_ns = time_ns - 1,
                  .since_ns = time_ns - 5,
                  .woken_tid = 6 - quiet,
                  .sleeps = static_cast<uint8_t>(1 + time_ns / 10 % 255)});
    store.OnSample({.time_ns = time_ns,
                    .thread = 2 - quiet,
                    .isolate = quiet,
                    .state = ThreadState::kBlocked,
                    .sleeps = static_cast<uint8_t>(1 + time_ns / 10 % 255)});
    store.OnRelease({time_ns + 1, time_ns, 5});
  }
  struct : RecordSink {
    void OnSample(const Sample& sample) override { sleeps.push_back(sample.sleeps); }
    void OnWake(const Wake& wake) override { wakes.push_back(wake.since_ns); }
    void OnRelease(const Release& release) override { releases.push_back(release.sampled_ns); }
    std::vector<int64_t> sleeps, wakes, releases;
  } kept;
  ASSERT_TRUE(store.Replay(kept).ok());
  EXPECT_EQ(kept.sleeps.front(), 2);
  EXPECT_EQ(kept.wakes.front(), 5);
  EXPECT_EQ(kept.releases.front(), 10);
  EXPECT_LT(kept.wakes.size() + kept.releases.size(), 10'000U);
}

TEST(RecordStore, ReplaysFromTheOldestThatItKeepsAndSaysWhatItEvicted) {
  struct : RecordSink {
    void OnInfo(const RunInfo& info) override {
      seen.push_back("from " + std::to_string(info.start_ns));
    }
    void OnSample(const Sample& sample) override {
      seen.push_back("sample " + std::to_string(sample.time_ns));
    }
    void OnLoss(const Loss& loss) override {
      seen.push_back("loss " + std::to_string(loss.time_ns));
    }
    void OnTally(std::string_view name, uint64_t total) override {
      seen.push_back(std::string(name) + " " + std::to_string(total));
    }
    std::vector<std::string> seen;
  } sink;
  RecordStore store(2, 0);
  store.OnInfo({.start_ns = 1, .end_ns = 100});
  for (const int64_t time_ns : {10, 20, 30}) {
    store.OnSample({time_ns});
    store.OnLoss({time_ns - 1});
  }
  ASSERT_TRUE(store.Replay(sink).ok());
  EXPECT_THAT(sink.seen,
              ElementsAre("from 20", "sample 20", "sample 30", "loss 29", "samples.evicted 1"));
}

// Feeds a store as a recorder would. The program has 3,000 functions in 300 files, and 8 addresses
// in each function. It takes 10,000 call paths of 64 frames equally often; each leaves an earlier
// one within its last 16 frames, and ends at any of its leaf's addresses.
class TypicalProgram {
 public:
  explicit TypicalProgram(RecordStore& store) : store_(store) {
    uint32_t leaf = 0;
    for (int depth = 0; depth < 64; ++depth) leaf = Call(leaf);
    leaves_.push_back(leaf);
    while (leaves_.size() < 10'000) {
      leaf = leaves_[random_() % leaves_.size()];
      const uint32_t differing = 1 + random_() % 16;
      for (uint32_t i = 0; i < differing; ++i) leaf = calls_[leaf].caller;
      for (uint32_t i = 0; i < differing; ++i) leaf = Call(leaf);
      leaves_.push_back(leaf);
    }
  }

  void TakeSample() {
    const Stack& leaf = calls_[leaves_[random_() % leaves_.size()]];
    const uint32_t address = leaf.location / 8 * 8 + random_() % 8;
    store_.OnSample({.time_ns = ++time_ns_, .stack = StackOf(leaf.caller, address)});
    if (!store_.HasManyNewDefinitions()) return;
    store_.OnForget();
    stacks_.Clear();
    locations_.Clear();
    strings_.clear();
  }

 private:
  uint32_t Call(uint32_t caller) {
    calls_.push_back({.caller = caller, .location = static_cast<uint32_t>(random_() % 24'000)});
    return calls_.size() - 1;
  }

  StringId StringOf(const std::string& text) {
    StringId& id = strings_[text];
    if (id == 0) store_.OnString(id = ++last_id_, text);
    return id;
  }

  LocationId LocationOf(uint32_t address) {
    LocationId& id = locations_[address];
    if (id != 0) return id;
    const Frame frame{
        StringOf("engine::compiler::GraphBuilder::VisitNode" + std::to_string(address / 8)),
        StringOf("/home/build/engine/src/compiler/file" + std::to_string(address / 80) + ".cc")};
    store_.OnLocation({.id = id = ++last_id_, .address = address, .frames = {&frame, 1}});
    return id;
  }

  StackId StackOf(uint32_t call, uint32_t address) {
    const uint64_t key = uint64_t{call} << 32 | address;
    if (const StackId* id = stacks_.Find(key)) return *id;
    const StackId caller = call == 0 ? 0 : StackOf(calls_[call].caller, calls_[call].location);
    const LocationId location = LocationOf(address);
    store_.OnStack({++last_id_, caller, location});
    return stacks_[key] = last_id_;
  }

  RecordStore& store_;
  std::mt19937 random_;
  std::vector<Stack> calls_{1};
  std::vector<uint32_t> leaves_;
  FlatMap<StackId> stacks_;
  FlatMap<LocationId> locations_;
  std::map<std::string, StringId> strings_;
  uint32_t last_id_ = 0;
  int64_t time_ns_ = 0;
};

TEST(RecordStore, FullOfATypicalProgramTakesAtMost16MB) {
  // Just full, and after the ring has wrapped around.
  for (const int taken : {120'000, 480'000}) {
    auto store = std::make_unique<RecordStore>(120'000, 0);
    TypicalProgram program(*store);
    for (int i = 0; i < taken; ++i) program.TakeSample();
    const std::vector<Sample> samples = store->samples().All();
    ASSERT_EQ(samples.size(), 120'000U);
    for (size_t i = 0; i < samples.size(); i += 1000) {
      int named = 0;
      for (Stack stack = store->StackOf(samples[i].stack); stack.id != 0;
           stack = store->StackOf(stack.caller)) {
        for (const Frame& frame : store->LocationOf(stack.location).frames)
          named += !store->StringOf(frame.function).empty();
      }
      ASSERT_EQ(named, 64);
    }
    const size_t with_store = LiveHeapBytes();
    store.reset();
    const size_t bytes = with_store - LiveHeapBytes();
    std::cout << bytes << " bytes after " << taken << " samples\n";
    EXPECT_GT(bytes, samples.size() * sizeof(Sample));
    EXPECT_LE(bytes, 16'000'000U);
  }
}

}  // namespace
}  // namespace isoprof
