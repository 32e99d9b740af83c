// The search for a thread's isolate, in a memory that has only what it looks at.
#include <gmock/gmock.h>

#include <cstring>

#include "runtimes/v8/isolate.h"

namespace isoprof::v8 {
namespace {

class IsolateSearch : public testing::Test {
 protected:
  static constexpr uint64_t kIsolate = 0x10000;
  static constexpr uint64_t kThread = 0x100000;

  IsolateSearch() {
    Layout& layout = build.layout.emplace();
    layout.arch = Arch::kX86_64;
    layout.own_address = 272;
    layout.entry_sp = 416;
    build.builtins.resize(100);
    Store(kIsolate + 8, kIsolate);
    Store(kIsolate + layout.own_address, kIsolate);
    Store(kThread - 4000, kIsolate);
  }

  void Store(uint64_t address, uint64_t word) { std::memcpy(&bytes[address], &word, sizeof word); }
  ThreadFacts Read(const SampledThread& thread = {kThread}) const {
    TargetMemory memory(std::make_shared<MemoryBytes>(bytes));
    return ReadThread(memory, build, thread);
  }

  Build build;
  std::string bytes = std::string(kThread, '\0');
};

TEST_F(IsolateSearch, TakesNoWordOfAHelpersStackForTheThreadsVariable) {
  for (const uint64_t entry_of_another_thread : {uint64_t{0}, kThread + 4096, kThread / 2}) {
    Store(kIsolate + 416, entry_of_another_thread);
    EXPECT_EQ(Read().isolate_slot, std::nullopt);
    EXPECT_EQ(Read().isolate, 0);
  }
}

TEST_F(IsolateSearch, FindsTheVariableOfAThreadThatRunsAScript) {
  Store(kThread - 80, kIsolate);
  Store(kIsolate + 416, kThread - 20'000);
  EXPECT_EQ(Read().isolate_slot, -80);
  EXPECT_EQ(Read().isolate, kIsolate);
}

TEST_F(IsolateSearch, IsDoneAgainIfTheMainThreadSeemsToBeInNoIsolate) {
  Store(kThread - 80, kIsolate);
  EXPECT_EQ(Read({kThread, kIsolate + 64, true}).isolate_slot, -80);
  EXPECT_EQ(Read({kThread, kIsolate, true}).isolate_slot, std::nullopt);
}

TEST_F(IsolateSearch, GivesNothingOfTheThreadThatHasTakenThePlaceOfOneThatHasGone) {
  bytes.resize(kThread + 4096);
  Store(kThread + 720, 77);
  const ThreadFacts living = Read({kThread, kIsolate, false, "", 77});
  EXPECT_EQ(living.isolate, kIsolate);
  TargetMemory before(std::make_shared<MemoryBytes>(bytes));
  EXPECT_TRUE(living.life.Holds(before));

  Store(kThread + 720, 78);
  const ThreadFacts gone = Read({kThread, kIsolate, false, "", 77});
  EXPECT_EQ(gone.isolate, 0);
  TargetMemory after(std::make_shared<MemoryBytes>(bytes));
  EXPECT_FALSE(living.life.Holds(after));
  EXPECT_FALSE(gone.life.Holds(after));
}

TEST(TargetMemory, MakesNoRoomForWhatIsNotThere) {
  TargetMemory memory(std::make_shared<MemoryBytes>(std::string(1 << 20, 'a')));
  memory.Allow(1 << 30);
  EXPECT_EQ(memory.Bytes(4096, 500'000).size(), 500'000);
  EXPECT_LT(memory.Bytes(4096, 100'000'000).capacity(), 100);
}

}  // namespace
}  // namespace isoprof::v8
