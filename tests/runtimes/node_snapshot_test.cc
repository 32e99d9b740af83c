// The reader of V8 on a snapshot of a real Node's memory, whole and damaged.
#include "tests/support/node_snapshot.h"

#include <gmock/gmock.h>

#include <cstring>

#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

using testing::Contains;

TEST(NodeMemory, GivesEachTierWithItsLine) {
  const std::vector<std::string> names = NodeSnapshot(Workload("")).Name({});
  ASSERT_GE(names.size(), 5);
  EXPECT_THAT(
      std::vector(names.begin(), names.begin() + 5),
      testing::ElementsAre("sleep:21", "inlined:23", "optimized:24", "baseline:25", "back:26"));
  EXPECT_THAT(names, Contains("outer"));
  EXPECT_THAT(names, Contains("drive:34"));
}

TEST(NodeMemory, GivesNoNameToAFunctionThatHasTakenAnothersPlace) {
  const NodeSnapshot snapshot(Workload(""));
  const v8::Sighting seen = snapshot.sites().front().seen;
  const uint64_t number = v8::Heap::AddressOf(seen.shared) + snapshot.layout().shared_literal;
  EXPECT_EQ(snapshot.Name({{number, 123456}}).front(), "?");
}

TEST(NodeMemory, GivesNoNameToAFunctionWhoseNamesPlaceAnotherStringHasTaken) {
  const NodeSnapshot snapshot(Workload(""));
  const auto five_letters = [](const char* text) {
    uint64_t word = 0;
    std::memcpy(&word, text, 5);
    return word;
  };
  std::vector<Patch> patches;
  for (const auto [address, word] : snapshot.words()) {
    if (word << 24 >> 24 == five_letters("sleep"))
      patches.push_back({address, five_letters("job12")});
  }
  ASSERT_FALSE(patches.empty());
  EXPECT_EQ(snapshot.Name(patches).front(), "?");
}

// Or the script would be kept without its lines, and without its source map.
TEST(NodeMemory, TakesNoScriptWhoseTextIsBeingMoved) {
  const NodeSnapshot snapshot(Workload(""));
  const auto field = [&](uint64_t object, int offset) {
    const auto found =
        std::ranges::find(snapshot.words(), v8::Heap::AddressOf(object) + offset, &Patch::address);
    return snapshot.words().at(found - snapshot.words().begin()).word;
  };
  const uint64_t script =
      field(snapshot.sites().front().seen.shared, snapshot.layout().shared_script);
  const uint64_t text = v8::Heap::AddressOf(field(script, v8::kScriptSource));
  EXPECT_EQ(snapshot.Name({{text, text + 4096}}).front(), "?");
}

TEST(NodeMemory, IsSurvivedWhateverItHolds) {
  const NodeSnapshot snapshot(Workload(""));
  const std::vector<std::string> right = snapshot.Name({});
  std::mt19937_64 random(1);  // NOLINT: a failure must be repeatable
  size_t changed = 0;
  for (int round = 0; round < 500; ++round) {
    const std::vector<std::string> names = snapshot.Name(Damage(snapshot.words(), 200, random));
    EXPECT_GE(names.size(), snapshot.sites().size());
    changed += names != right;
  }
  EXPECT_GT(Shown("readings that the damage changed", changed), 100);
}

}  // namespace
}  // namespace isoprof::test
